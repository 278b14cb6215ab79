#include <cstring>
#include <iostream>
#include <new>
#include <sstream>
#include <stdexcept>
#include <string>
#include "calls.h"

TARGET(private_aligned) TARGET(private_nothrow) TARGET(private_static) TARGET(private_before_text)
TARGET(private_printed) TARGET(cast) TARGET(thrown) TARGET(appended) TARGET(moved) TARGET(streamed)
TARGET(assigned) TARGET(swapped) TARGET(behind_short_text)

struct alignas(64) Aligned { fn run; };
struct Static {
  fn run;
  NOINLINE Static() : run(private_static) {}
  ~Static() { CALL(run); } // exact
};
struct Left { virtual ~Left() {} };
struct Right { virtual ~Right() {} fn run = cast; };
struct Both : Left, Right {};
struct Error : std::runtime_error {
  fn run = thrown;
  Error() : std::runtime_error("error") {}
};
struct Labelled { fn run; std::string label; };
struct Text { fn run; char text[8]; };
struct Short { std::string text; fn run; };

static fn read_back(const std::string &bytes, std::size_t at = 0) {
  fn found;
  std::memcpy(&found, bytes.data() + at, sizeof found);
  return found;
}
NOINLINE Left *make() { return new Both; }

int main() {
  auto *aligned = new Aligned[2]{{private_aligned}, {private_aligned}};
  CALL(aligned[1].run); // exact
  delete[] aligned;
  fn *single = new (std::nothrow) fn(private_nothrow);
  CALL(*single); // exact
  delete single;
  static Static guarded;

  CALL(dynamic_cast<Right *>(make())->run);
  try {
    throw Error();
  } catch (Error &error) {
    CALL(error.run);
  }

  Labelled labelled{private_before_text, {}};
  labelled.label.append("a text that is too long to be kept in the string");
  labelled.label.insert(0, "and ");
  std::cerr << labelled.label << labelled.label.find("long");
  CALL(labelled.run); // exact
  Text text{private_printed, "text"};
  std::cerr << text.text;
  CALL(text.run); // exact

  fn value = appended;
  std::string bytes(40, 'x');
  bytes.append(reinterpret_cast<char *>(&value), sizeof value);
  CALL(read_back(bytes.substr(40)));

  fn values[] = {moved, assigned, swapped};
  std::string small(8, 'x'), large(40, 'x'), other(8, 'x'), target, partner;
  std::memcpy(small.data(), &values[0], sizeof(fn));
  std::string copy(small), taken(std::move(copy));
  CALL(read_back(taken));
  std::memcpy(large.data(), &values[1], sizeof(fn));
  target = std::move(large);
  CALL(read_back(target));
  std::memcpy(other.data(), &values[2], sizeof(fn));
  partner.swap(other);
  CALL(read_back(partner));

  Short holder{std::string(), behind_short_text};
  CALL(reinterpret_cast<const Short *>(holder.text.c_str() - 16)->run);

  std::stringstream stream;
  fn sent = streamed, received;
  stream.write(reinterpret_cast<char *>(&sent), sizeof sent);
  stream.read(reinterpret_cast<char *>(&received), sizeof received);
  CALL(received);
}
