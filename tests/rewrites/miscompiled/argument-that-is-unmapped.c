/* With `dereferenceable` on `page`, LLVM moves the load in the loop above its guard. */
#include <stdio.h>
#include <sys/mman.h>
__attribute__((noinline)) int total(int *page, int count, int still_there) {
  int sum = *page;
  munmap(page, 4096);
  for (int i = 0; i < count; ++i)
    if (i < still_there)
      sum ^= *page + i;
  return sum;
}
int main(int argc, char **argv) {
  int *page = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *page = 7;
  printf("%d\n", total(page, argc + 9, argc - 1));
}
