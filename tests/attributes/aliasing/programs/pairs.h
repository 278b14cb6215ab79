/* Marks pairs of pointers with their known answers. `pairs.c` checks those in a native run. */
#include <stddef.h>

#ifdef __cplusplus
extern "C"
#endif
void pair(const void *a, const void *b, size_t size_a, size_t size_b, int aliases, int line);

/* The two are equal at least once, or never. */
#define ALIAS(a, b) pair((const void *)(a), (const void *)(b), 0, 0, 1, __LINE__)
#define NO_ALIAS(a, b) pair((const void *)(a), (const void *)(b), 0, 0, 0, __LINE__)

/* What the two point to shares a byte at least once, or never. */
#define OVERLAP(a, b) pair(a, b, sizeof *(a), sizeof *(b), 1, __LINE__)
#define NO_OVERLAP(a, b) pair(a, b, sizeof *(a), sizeof *(b), 0, __LINE__)
