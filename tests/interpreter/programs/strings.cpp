#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <string>
using std::string;

static void show(const string &s) { printf("%zu/%zu '%s'\n", s.size(), s.capacity(), s.c_str()); }
template <class F> static void fails(F f) {
  try {
    f();
  } catch (const std::logic_error &e) {
    puts(e.what());
  }
}

int main() {
  string s = "fix", t(20, 'z'), u(t, 3, 4), e;
  s += "point", s += '!', s.append(t), s.append("abc", 2), s.append(3, '.'), s.push_back('$');
  show(s), show(t), show(u), show(e + s + "-" + u + 'c'), show(s.substr(3, 5)), show(s.substr(30));
  show(s.insert(3, "ed ")), show(s.insert(0, s)), show(s.erase(5, 40)), show(s.replace(1, 2, t));
  show(s.replace(0, 9, "short")), show(s.assign(s.c_str() + 2));
  s.erase(s.begin()), s.erase(s.begin() + 1, s.end() - 9), s.insert(s.begin() + 2, '^'), show(s);
  s.shrink_to_fit(), show(s), s.reserve(16), show(s), s.resize(40, '+'), show(s), s.resize(3);
  s.swap(u), show(s), show(u), s.swap(e), show(s), show(e);
  string moved = std::move(t);
  show(moved), u = std::move(moved), show(u), u = e, show(u), u = "literal", u.pop_back(), show(u);
  std::reverse(u.begin(), u.end()), show(string(u.rbegin(), u.rend())), show({u.begin(), u.end()});

  string text = "one two  three two";
  for (size_t at : {size_t(0), size_t(5), size_t(18), string::npos})
    printf("%zd %zd %zd %zd %zd %zd %zd %zd %zd\n", text.find("two", at), text.rfind("two", at),
           text.find(' ', at), text.rfind('o', at), text.find("", at), text.find_first_of("wh", at),
           text.find_last_of("nt", at), text.find_first_not_of("one ", at),
           text.find_last_not_of(string("two"), at));
  printf("%d %d %d %d %d\n", text.compare("one") > 0, text.compare(4, 3, "two"), text < u,
         text == "x", text.front() + text.back() + text[2] + text.at(3));
  char part[4] = {};
  printf("%zu %s\n", text.copy(part, 3, 4), part);
  std::string_view view = text;
  show(string(view.substr(4))), show(std::to_string(-12345) + std::to_string(0.5));
  printf("%d %g\n", std::stoi(" 42x"), std::stod("1e3"));
  fails([&] { text.at(18); });
  fails([&] { text.substr(19); });
  fails([&] { text.insert(99, "x"); });
  fails([&] { text.reserve(-1); });
  fails([&] { std::stoi("none"); });
}
