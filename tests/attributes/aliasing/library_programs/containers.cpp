#include <list>
#include <map>
#include <unordered_map>
#include "calls.h"

TARGET(first) TARGET(second) TARGET(third) TARGET(private_listed) TARGET(private_spliced)
TARGET(private_swapped) TARGET(hashed_value) TARGET(private_beside)

struct Owner {
  fn run = private_beside;
  std::map<int, fn> map;
};

int main() {
  Owner owner;
  owner.map[2] = second;
  owner.map.emplace(1, first);
  owner.map.insert({3, third});
  owner.map[4] = first;
  owner.map.erase(4);
  for (auto &each : owner.map) CALL(each.second);
  auto copy = owner.map;
  for (auto each = copy.rbegin(); each != copy.rend(); ++each) CALL(each->second);
  CALL(owner.run); // exact

  std::list<std::pair<long, fn>> a, b, c;
  a.emplace_back(1, private_listed);
  b.emplace_front(2, private_spliced);
  c.emplace_back(3, private_swapped);
  a.splice(a.begin(), b);
  a.reverse();
  for (auto &each : a) CALL(each.second);
  a.swap(c);
  for (auto &each : a) CALL(each.second);

  std::unordered_map<int, fn> hashed;
  hashed[1] = hashed_value;
  CALL(hashed.at(1));
}
