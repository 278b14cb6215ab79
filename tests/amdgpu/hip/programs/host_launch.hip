// Host launches: scalars, by-value structs, reference, lambda, function pointer, nested launch, invoke.
// ARGS: k_empty= k_scalar=4,1 k_pair=16 k_block=48 k_ref=*48 k_apply=4,*4
#include "../../mini_hip.h"

struct Pair { int a; float b; long c; };  // passed in two registers
struct Block { int v[12]; };              // passed byval
struct Guard { ~Guard() { printf("guard\n"); } };

__global__ void k_empty() {}
__global__ void k_scalar(int n, bool on) {}
__global__ void k_pair(Pair p) {}
__global__ void k_block(Block b) {}
__global__ void k_ref(Block &b) { b.v[0] = 1; }
template <class F> __global__ void k_apply(F f, int *out) { *out = f(); }

void (*chosen)(int, bool) = k_scalar;  // holds the kernel's handle, not its stub

NOINLINE int launches_too() {
  k_empty<<<7, 8>>>();
  return 42;
}

extern "C" {
void plain(hipStream_t s) { k_scalar<<<dim3(2, 3, 4), dim3(5, 6, 7), 128, s>>>(1, true); }
void by_value(int n) {
  k_pair<<<1, 32>>>(Pair{n, 2.5f, 9});
  Block b = {{n, n + 1}};
  k_block<<<2, 64>>>(b);
}
void by_reference(Block &b) { k_ref<<<1, 1>>>(b); }
void with_lambda(int n, int *out) { k_apply<<<1, 1>>>([=] { return n + 1; }, out); }
void by_pointer() { chosen<<<3, 16>>>(5, false); }
void nested() { k_scalar<<<9, 10>>>(launches_too(), true); }  // push, push, pop, pop
void with_cleanup() {
  Guard g;
  k_scalar<<<4, 4>>>(6, false);
}
}

int main() {
  static Block b;
  static int out;
  plain(nullptr);
  by_value(11);
  by_reference(b);
  with_lambda(20, &out);
  by_pointer();
  nested();
  with_cleanup();
}
