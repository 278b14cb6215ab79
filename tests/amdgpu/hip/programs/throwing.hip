// Arguments that throw, so that the launch does not happen.
// ARGS: work=4,4
#include "../../mini_hip.h"

__global__ void work(int a, int b) {}

struct Noisy {
  int n;
  ~Noisy() { printf("destroyed %d\n", n); }
};
NOINLINE int checked(int n) {
  if (n % 3 == 1) throw n;
  return n;
}
NOINLINE void passes_it_on(int n) { work<<<n + 1, 7>>>(Noisy{n}.n, checked(n)); }

int main() {
  for (int n = 0; n < 6; ++n) {
    try {
      work<<<n + 1, 2>>>(checked(n), Noisy{n}.n);
      passes_it_on(n + 1);
    } catch (int thrown) {
      work<<<9, 9>>>(thrown, -1);
    }
  }
  work<<<5, 5>>>(0, 0);
}
