// An inner launch's arguments throw, and the outer launch's arguments catch it.
// ARGS: work=4
#include "../../mini_hip.h"

__global__ void work(int n) {}

NOINLINE int fails() { throw 0; }
NOINLINE int recovers() {
  try {
    work<<<3, 4>>>(fails());
  } catch (int) {
  }
  return 5;
}

int main() { work<<<1, 2>>>(recovers()); }
