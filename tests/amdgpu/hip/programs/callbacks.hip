// Calls through unknown pointers that are no launches: in the arguments, and in a cleanup.
// ARGS: work=4
#include "../../mini_hip.h"

__global__ void work(int n) {}

struct Large { int n, rest[8]; };
struct Source {
  virtual ~Source() { printf("gone\n"); }
  virtual Large next() { return {printf("next\n")}; }
};
struct Owner {
  Source *volatile source = new Source;
  __attribute__((always_inline)) ~Owner() { delete source; }
};
void note(int n) { printf("note %d\n", n); }
void (*volatile hook)(int) = note;

NOINLINE int checked(int n) {
  if (n < 0) throw n;
  return n;
}

int main(int argc, char **) {
  Owner owner;
  work<<<1, 2>>>(owner.source->next().n);
  for (int n = 0; n < argc + 1; ++n) work<<<n + 3, 4>>>((hook(n), checked(n)));
  work<<<5, 6>>>((hook(7), work<<<8, 9>>>((hook(10), 11)), hook(12), 13));
}
