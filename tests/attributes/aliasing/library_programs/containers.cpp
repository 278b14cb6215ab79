#include <list>
#include <map>
#include <unordered_map>
#include "calls.h"

TARGET(first) TARGET(second) TARGET(third) TARGET(private_listed) TARGET(private_spliced)
TARGET(private_swapped) TARGET(private_hashed) TARGET(private_beside)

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

  std::list<fn> a, b, c;
  a.push_back(private_listed);
  b.push_front(private_spliced);
  c.emplace_back(private_swapped);
  a.splice(a.begin(), b);
  a.reverse();
  for (fn each : a) CALL(each);
  a.swap(c);
  for (fn each : a) CALL(each);

  std::unordered_map<int, fn> hashed;
  hashed[1] = private_hashed;
  CALL(hashed.at(1));
}
