#define _GNU_SOURCE
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include "calls.h"

TARGET(private_named) TARGET(private_beside) TARGET(private_jumped)
TARGET(found) TARGET(tokenised) TARGET(reentrant) TARGET(separated) TARGET(parsed)
TARGET(printed) TARGET(printed_by_list) TARGET(scanned) TARGET(piped) TARGET(filed) TARGET(lined)

struct named { char name[32]; fn run; };
#define OWNER(text, skipped) ((struct named *)((text) - (skipped)))

NOINLINE static void print_to(char *buffer, const char *format, ...) {
  va_list list;
  va_start(list, format);
  vsnprintf(buffer, 32, format, list);
  va_end(list);
}
NOINLINE static void log_to(char *buffer, const char *format, ...) {
  va_list list;
  va_start(list, format);
  vsnprintf(buffer, 32, format, list);
  va_end(list);
}
NOINLINE static void fill(struct named *each, fn run) {
  strcpy(each->name, "12,b");
  each->run = run;
}
#define NAMED(variable, target) struct named variable; strcpy(variable.name, "12,b"); variable.run = target

static struct { jmp_buf buffer; fn run; } jump;

int main(int argc, char **argv) {
  char text[32], *rest;
  struct named plain;
  fill(&plain, private_named);
  snprintf(plain.name, sizeof plain.name, "%d", argc);
  sscanf("word", "%31s", plain.name);
  fputs(plain.name, stderr);
  free(strdup(plain.name));
  log_to(text, "%s", plain.name);
  if (!getenv(plain.name) && access(plain.name, R_OK) && atoi(plain.name) == 0) CALL(plain.run); // exact

  struct { int number, exponent; time_t now; struct tm parts; double whole; fn run; } numbers;
  numbers.run = private_beside;
  sscanf("1 2", "%*d %d", &numbers.exponent);
  frexp(argc, &numbers.exponent);
  modf(argc, &numbers.whole);
  time(&numbers.now);
  localtime_r(&numbers.now, &numbers.parts);
  mktime(&numbers.parts);
  CALL(numbers.run); // exact

  jump.run = private_jumped;
  if (!setjmp(jump.buffer)) longjmp(jump.buffer, 1);
  CALL(jump.run); // exact

  NAMED(a, found);
  CALL(OWNER(strchr(a.name, ','), 2)->run);
  NAMED(b, tokenised);
  strtok(b.name, ",");
  CALL(OWNER(strtok(NULL, ","), 3)->run);
  NAMED(c, reentrant);
  strtok_r(c.name, ",", &rest);
  CALL(OWNER(strtok_r(NULL, ",", &rest), 3)->run);
  NAMED(d, separated);
  char *cursor = d.name;
  strsep(&cursor, ",");
  CALL(OWNER(strsep(&cursor, ","), 3)->run);
  NAMED(e, parsed);
  char *end;
  strtol(e.name, &end, 10);
  CALL(OWNER(end, 2)->run);

  fn back[6];
  sprintf(text, "%p", printed);
  sscanf(text, "%p", &back[0]);
  CALL(back[0]);
  print_to(text, "%p", printed_by_list);
  CALL((fn)strtoul(text, NULL, 16));
  sprintf(text, "1 %lu", (unsigned long)scanned);
  sscanf(text, "%*d %lu", (unsigned long *)&back[1]);
  CALL(back[1]);

  int ends[2];
  fn sent = piped;
  if (pipe(ends) || write(ends[1], &sent, sizeof sent) < 0 || read(ends[0], &back[2], sizeof sent) < 0) return 1;
  CALL(back[2]);

  FILE *file = tmpfile();
  fn saved = filed;
  fwrite(&saved, sizeof saved, 1, file);
  fprintf(file, "%p\n", lined);
  rewind(file);
  if (!fread(&back[3], sizeof saved, 1, file)) return 1;
  CALL(back[3]);
  char *line = NULL;
  size_t size;
  if (getline(&line, &size, file) < 0) return 1;
  CALL((fn)strtoul(line, NULL, 16));
}
