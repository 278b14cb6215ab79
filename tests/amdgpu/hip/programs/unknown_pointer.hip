// A launch through an unknown pointer, in the arguments of another and around one.
// ARGS: work=4
#include "../../mini_hip.h"

__global__ void work(int n) {}

void (*volatile chosen)(int) = work;

int main() {
  work<<<1, 2>>>((chosen<<<3, 4>>>(5), 6));
  chosen<<<7, 8>>>((work<<<9, 10>>>(11), 12));
  work<<<13, 14>>>(15);
}
