#include <stdio.h>

void sums(int *out);

int main(void) {
  int out[65] = {0};
  sums(out);
  for (int i = 0; i < 65; ++i)
    printf("%d=%d\n", i, out[i]);
}
