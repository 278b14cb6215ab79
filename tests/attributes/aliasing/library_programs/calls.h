// What test_library_flows.py needs of a program.
//
// CALL(f) is an indirect call whose target prints its name and the line of the call. Those targets
// must be among the deduced ones, and on a line that says "exact" they must be all. A target whose
// name starts with "private_" must not escape.
#include <stdio.h>

typedef void (*fn)(int);
#define NOINLINE __attribute__((noinline))
#ifdef __cplusplus
#define TARGET(name) extern "C" NOINLINE void name(int line) { printf("%d " #name "\n", line); }
#else
#define TARGET(name) NOINLINE void name(int line) { printf("%d " #name "\n", line); }
#endif
#define CALL(f) ({ fn volatile called = (f); called(__LINE__); })
