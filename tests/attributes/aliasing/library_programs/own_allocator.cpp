// The library's sized `delete` calls the program's plain one, which reads the object.
#include <cstdlib>
#include <new>
#include "calls.h"

TARGET(on_delete)

NOINLINE void *operator new(std::size_t size) { return std::malloc(size); }
NOINLINE void operator delete(void *object) noexcept { CALL(*static_cast<fn *>(object)); }

int main() {
  fn *object = static_cast<fn *>(operator new(sizeof(fn)));
  *static_cast<fn volatile *>(object) = on_delete;
  operator delete(object, sizeof(fn));
}
