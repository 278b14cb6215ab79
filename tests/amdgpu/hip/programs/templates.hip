// Template and static kernels, launched from templates, lambdas and destructors.
// ARGS: fillIi=4,4 fillId=8,4 apply=8 hidden=4
#include "../../mini_hip.h"

template <class T> __global__ void fill(T value, int n) {}
template <class F> __global__ void apply(F f) {}
static __global__ void hidden(int n) {}

template <class T> struct Filler {
  T value;
  ~Filler() { fill<<<sizeof(T), 1>>>(value, 2); }
};

int main(int argc, char **) {
  Filler<int> ints{3};
  Filler<double> doubles{0.5};
  int twice = 2 * argc;
  auto launch = [&](auto size) { apply<<<size, size>>>([=] { return argc + twice; }); };
  launch(2), launch(3u);
  hidden<<<6, 7>>>(argc);
}
