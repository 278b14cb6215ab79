#include <stdio.h>
#include <stdlib.h>
#include <string.h>

//// xmalloc
void *xmalloc(size_t size) {
  void *p = malloc(size);
  if (!p) {
    fprintf(stderr, "out of memory\n");
    exit(1);
  }
  return p;
}
int main(void) {
  int *a = xmalloc(sizeof *a), *b = xmalloc(sizeof *b), *c = a;
  NO_ALIAS(a, b);
  ALIAS(a, c);
}

//// two_levels
static void *checked(size_t size) { void *p = malloc(size); if (!p) abort(); return p; }
static void *zeroed(size_t size) { void *p = checked(size); memset(p, 0, size); return p; }
int main(void) {
  int x, y;
  int **a = zeroed(sizeof *a), **b = zeroed(sizeof *b);
  *a = &x;
  *b = &y;
  NO_ALIAS(a, b);
  NO_ALIAS(*a, *b);
  ALIAS(*a, &x);
}

//// constructor
struct buffer { char *data; size_t size; };
struct buffer *buffer_new(size_t size) {
  struct buffer *b = malloc(sizeof *b);
  b->data = malloc(size);
  b->size = size;
  return b;
}
int main(void) {
  struct buffer *in = buffer_new(8), *out = buffer_new(8);
  NO_ALIAS(in, out);
  NO_ALIAS(in->data, out);
  NO_ALIAS(in->data, out->data);
}

//// with_a_header
static void *sized(size_t size) {
  size_t *block = malloc(size + sizeof *block);
  *block = size;
  return block + 1;
}
int main(void) {
  int x;
  int **a = sized(8), **b = sized(8);
  *a = &x;
  NO_ALIAS(a, b);
  NO_ALIAS((size_t *)a - 1, a);
  ALIAS(*a, &x);
}

//// singleton
int *instance(void) {
  static int *cached;
  if (!cached) cached = malloc(sizeof *cached);
  return cached;
}
int main(void) {
  int *a = instance(), *b = instance(), *own = malloc(sizeof *own);
  ALIAS(a, b);
  NO_ALIAS(a, own);
}

//// free_list
static void *spare;
static void *take(void) { void *p = spare; spare = NULL; return p ? p : malloc(16); }
static void give(void *p) { spare = p; }
int main(void) {
  int local;
  void *a = take();
  give(a);
  void *b = take();
  ALIAS(a, b);
  NO_ALIAS(b, &local);
}

//// duplicate
static char *duplicate(const char *s) {
  size_t n = strlen(s) + 1;
  char *copy = malloc(n);
  memcpy(copy, s, n);
  return copy;
}
int main(void) {
  char name[] = "name";
  char *a = duplicate(name), *b = duplicate(a);
  NO_ALIAS(a, name);
  NO_ALIAS(a, b);
}

//// through_a_hook
struct allocator { void *(*allocate)(size_t); void (*release)(void *); };
static struct allocator standard = {malloc, free};
static void *get(struct allocator *a, size_t size) { return a->allocate(size); }
int main(void) {
  int *a = get(&standard, 4), *b = get(&standard, 4);
  NO_ALIAS(a, b);
  standard.release(a);
}

//// called_in_a_loop
static int **box(int *value) { int **b = malloc(sizeof *b); *b = value; return b; }
int main(void) {
  int x, y, z, **previous = NULL;
  for (int i = 0; i < 2; i++) {
    int **b = box(&x);
    if (previous) {
      ALIAS(*previous, &y);
      NO_ALIAS(*b, &y);
      NO_ALIAS(*previous, &z);
    }
    *b = &y;
    previous = b;
  }
}
