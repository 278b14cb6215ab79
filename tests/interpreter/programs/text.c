#define _GNU_SOURCE
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int by_first_letter(const void *a, const void *b) { return **(char **)a - **(char **)b; }

int main(void) {
  const char *numbers[] = {" -42x", "0x1F", "077", "99999999999999999999", "none", "0x", "1e-400",
                           "1.5e3k", "0x1.8p1", "-inf", "nan", ".", "1e999"};
  for (int i = 0; i < sizeof numbers / sizeof *numbers; i++) {
    char *end;
    errno = 0;
    long whole = strtol(numbers[i], &end, 0);
    printf("%ld %td %d %lu ", whole, end - numbers[i], errno, strtoul(numbers[i], 0, 16));
    errno = 0;
    double real = strtod(numbers[i], &end);
    printf("%g %a %td %d %d\n", real, real, end - numbers[i], errno, atoi(numbers[i]));
  }
  printf("%#o|%-+6d|%06.2f|%.3e|%#.3g|%*.*s|%hhd|%Lg|%c%%\n", 8, 5, -1.005, 12345.678, 100.0, 5, 2,
         "text", 200, 1.25L, 'c');

  int a, used;
  float f;
  char word[9], rest[9];
  int found = sscanf("12, 3.5 abc]def", "%d,%f %3s%n]%[d-e]", &a, &f, word, &used, rest);
  printf("%d %d %g %s %d %s %d\n", found, a, f, word, used, rest, sscanf("", "%d", &a));

  for (int c = -1; c < 256; c += 8)
    printf("%d%d%d%d%x ", !!isalpha(c), !!isspace(c), !!ispunct(c), !!isxdigit(c), toupper(c));

  char line[] = "pear, fig;;plum apple", *words[8], *key = "f";
  int count = 0;
  for (char *each = strtok(line, ",; "); each; each = strtok(0, ",; "))
    words[count++] = each;
  qsort(words, count, sizeof *words, by_first_letter);
  printf("\n%s %s %s %s ", words[0], words[1], words[2], words[3]);
  puts(*(char **)bsearch(&key, words, count, sizeof *words, by_first_letter));
  char *copy = strncat(strcpy(malloc(20), words[0]), words[2], 2);
  printf("%s %s %s %s %zu %zu %d %s\n", copy, strrchr(copy, 'p'), strstr(copy, "le"),
         strpbrk(copy, "el"), strspn(copy, "ap"), strcspn(copy, "e"), strcasecmp(copy, "APPLEPE"),
         strerror(ENOENT));

  volatile double x = 2.5;
  int exponent;
  double fraction = frexp(x, &exponent);
  printf("%.12g %.12g %.12g %.12g %g %g %ld %g %d %g\n", atan2(x, 1), log10(x), hypot(x, 6), tanh(x),
         fmod(7, x), ldexp(x, 3), lround(x), fraction, exponent, rint(x));
  double (*volatile functions[])(double) = {acos, exp, log, sqrt};
  for (int i = 0; i < 4; i++)
    errno = 0, functions[i](i < 2 ? x * 400 : 0), printf("%d ", errno);
  static const int distances[] = {0, &&second - &&first};
  goto *(&&first + distances[x > 1]);
first:
  puts("first");
second:
  srand(7);
  printf("%d %d\n", rand(), div(-7, rand() % 3 + 2).rem);
}
