// Pushes that the program makes itself, for another function to pop.
// ARGS: work=4
#include "../../mini_hip.h"

__global__ void work(int n) {}
void stub(int) asm("_Z19__device_stub__worki");

NOINLINE void configure(int n) { __hipPushCallConfiguration(n, n + 1); }
NOINLINE void finish(int n) { stub(n), printf("finished\n"); }
NOINLINE bool maybe(int n) {
  __hipPushCallConfiguration(n, 9);
  if (n & 1) return false;
  return stub(n), true;
}

int main() {
  configure(1);
  work<<<3, 4>>>(5);
  stub(6);
  __hipPushCallConfiguration(7, 8);
  finish(9);
  for (int n = 1; n < 3; ++n)
    if (!maybe(n)) stub(-n);
}
