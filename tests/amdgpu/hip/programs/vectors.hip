// The stub widens a vector of three before it stores it.
// ARGS: work=12
#include "../../mini_hip.h"

typedef float float3 __attribute__((ext_vector_type(3)));

__global__ void work(float3 v) {}

int main() { work<<<1, 2>>>(float3{3, 4, 5}); }
