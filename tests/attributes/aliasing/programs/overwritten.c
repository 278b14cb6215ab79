#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

//// local
int main(void) {
  int a, b, *p = &a, *first = p;
  p = &b;
  NO_ALIAS(p, first);
  ALIAS(p, &b);
}

//// through_a_pointer
int main(void) {
  int a, b, *p = &a, **pp = &p;
  ALIAS(p, &a);
  *pp = &b;
  NO_ALIAS(p, &a);
  ALIAS(p, &b);
}

//// global
int a, b, *current = &a;
int main(void) {
  int *before = current;
  current = &b;
  NO_ALIAS(current, &a);
  NO_ALIAS(before, &b);
  ALIAS(before, &a);
}

//// heap_field
struct cursor { int *position; };
int main(void) {
  int a, b;
  struct cursor *c = malloc(sizeof *c);
  c->position = &a;
  printf("moving\n");
  c->position = &b;
  printf("moved\n");
  NO_ALIAS(c->position, &a);
  ALIAS(c->position, &b);
}

//// on_both_branches
int *chosen;
int main(int argc, char **argv) {
  int fallback, a, b;
  chosen = &fallback;
  if (argc > 1) chosen = &a; else chosen = &b;
  NO_ALIAS(chosen, &fallback);
  ALIAS(chosen, &b);
}

//// on_one_branch
int *chosen;
int main(int argc, char **argv) {
  int fallback, a, later;
  chosen = &fallback;
  if (argc > 1) chosen = &a;
  int *seen = chosen;
  chosen = &later;
  ALIAS(seen, &fallback);
  NO_ALIAS(seen, &later);
}

//// one_of_two
int main(int argc, char **argv) {
  int a, b, c, *p = &a, *q = &b;
  int **target = argc > 1 ? &p : &q;
  *target = &c;
  ALIAS(p, &a);
  ALIAS(q, &c);
  NO_ALIAS(p, &b);
}

//// in_a_callee
static int quiet, verbose, *level;
static void be_verbose(void) { level = &verbose; }
int main(void) {
  level = &quiet;
  NO_ALIAS(level, &verbose);
  be_verbose();
  NO_ALIAS(level, &quiet);
  ALIAS(level, &verbose);
}

//// double_buffer
int main(void) {
  int a[4], b[4], c[4];
  struct { int *front, *back; } screen = {a, b};
  for (int frame = 0; frame < 3; frame++) {
    int *shown = screen.front;
    screen.front = screen.back;
    screen.back = shown;
    ALIAS(screen.front, a);
    NO_ALIAS(screen.front, c);
    NO_ALIAS(screen.front, screen.back);
  }
}

//// cleared
struct state { int *active, *pending; };
int main(void) {
  int a, b;
  struct state s = {&a, &b};
  memset(&s, 0, sizeof s);
  s.pending = &a;
  NO_ALIAS(s.active, &a);
  NO_ALIAS(s.pending, &b);
  ALIAS(s.pending, &a);
}

//// before_a_longjmp
static jmp_buf recover;
static int a, b, c, *where;
static void fail(void) { where = &b; longjmp(recover, 1); }
int main(void) {
  where = &a;
  if (!setjmp(recover)) fail();
  ALIAS(where, &b);
  NO_ALIAS(where, &c);
}

//// by_a_thread
static int a, b, c, *result;
static void *work(void *argument) { result = argument; return NULL; }
int main(void) {
  pthread_t thread;
  result = &a;
  pthread_create(&thread, NULL, work, &b);
  pthread_join(thread, NULL);
  ALIAS(result, &b);
  NO_ALIAS(result, &c);
}

//// by_a_callback
static int a, b, c, *last;
static int compare(const void *x, const void *y) { last = &b; return *(int *)x - *(int *)y; }
int main(void) {
  int numbers[2] = {2, 1};
  last = &a;
  qsort(numbers, 2, sizeof *numbers, compare);
  ALIAS(last, &b);
  NO_ALIAS(last, &c);
}
