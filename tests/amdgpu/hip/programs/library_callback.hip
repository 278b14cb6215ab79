// A pointer into the C library has the type of the only stub, which a closed world would guess.
// ARGS: work=4
#include "../../mini_hip.h"

extern "C" void *dlsym(void *, const char *);

__global__ void work(int n) {}

int main() {
  auto seed = (void (*)(int))dlsym(nullptr, "srand");
  work<<<1, 2>>>((seed(3), 4));
}
