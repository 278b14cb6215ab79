/* With `dereferenceable` on the result of `checked`, LLVM moves the load above its guard. */
#include <stdio.h>
#include <sys/mman.h>
__attribute__((noinline)) int *checked(int *first, int *second, int which) {
  *first += 1;
  *second += 1;
  return which ? first : second;
}
__attribute__((noinline)) int total(int *given, int count, int still_there) {
  int *page = checked(given, given + 1, count), sum = 0;
  munmap(given, 4096);
  for (int i = 0; i < count; ++i)
    if (i < still_there)
      sum ^= *page + i;
  return sum;
}
int main(int argc, char **argv) {
  int *page = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  printf("%d\n", total(page, argc + 9, argc - 1));
}
