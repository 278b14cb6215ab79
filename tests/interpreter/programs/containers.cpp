#include <cstdio>
#include <cstdlib>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>

static int live;
void *operator new(size_t size) { return ++live, malloc(size); }
void operator delete(void *p) noexcept { --live, free(p); }

// The black height, or an exit if the tree is out of balance.
static int height(const std::_Rb_tree_node_base *node, bool is_below_red) {
  if (!node)
    return 0;
  bool is_red = node->_M_color == std::_S_red;
  int left = height(node->_M_left, is_red);
  if ((is_red && is_below_red) || left != height(node->_M_right, is_red))
    exit(1);
  return left + !is_red;
}

template <class C> static void show(const C &all) {
  for (int each : all)
    printf("%d ", each);
  puts("");
}

int main() {
  std::set<int> set;
  for (int i = 0; i < 90; i++) {
    auto [place, is_new] = set.insert(rand() % 28);
    if (!is_new)
      set.erase(place);
    printf("%d", height(set.end()._M_node->_M_parent, true));
  }
  show(set);
  while (!set.empty()) {
    printf("%d ", *set.rbegin());
    set.erase(set.size() % 2 ? set.begin() : --set.end());
  }

  std::list<int> a{3, 1, 2}, b{9, 8}, none;
  a.splice(++a.begin(), b, b.begin()), a.reverse(), show(a), a.swap(b), a.swap(none), show(none);
  b.remove(1), b.sort(), show(b), show(a);

  std::unordered_map<std::string, int> counts;
  for (int i = 0; i < 16; i++)
    counts[std::string(i + 1, 'a' + i)] = i;
  for (auto &[word, count] : counts)
    printf("%d ", count);
  printf("%zu ", counts.bucket_count()), counts.reserve(100), printf("%zu\n", counts.bucket_count());
  auto shared = std::make_shared<std::string>(30, 'x'), copy = shared;
  printf("%ld %d\n", copy.use_count(), live);
}
