#include <stdarg.h>
#include <stdlib.h>

//// identity
int *identity(int *p) { return p; }
int main(void) {
  int a, b, *p = identity(&a), *q = identity(&b);
  NO_ALIAS(p, q);
  ALIAS(q, &b);
}

//// setter
void set(int **slot, int *value) { *slot = value; }
int main(void) {
  int a, b, *p, *q;
  set(&p, &a);
  set(&q, &b);
  NO_ALIAS(p, q);
  set(&p, &b);
  ALIAS(p, q);
  NO_ALIAS(p, &a);
}

//// getter
struct person { char *name; };
static char *name_of(const struct person *p) { return p->name; }
int main(void) {
  char ada[] = "Ada", bob[] = "Bob";
  struct person a = {ada}, b = {bob};
  NO_ALIAS(name_of(&a), name_of(&b));
  ALIAS(name_of(&b), bob);
}

//// swap
void swap(int **x, int **y) { int *t = *x; *x = *y; *y = t; }
int main(void) {
  int a, b, c, d, *p = &a, *q = &b, *r = &c, *s = &d;
  swap(&p, &q);
  swap(&r, &s);
  NO_ALIAS(p, q);
  NO_ALIAS(p, r);
  ALIAS(p, &b);
}

//// three_deep
static int *inner(int *p) { return p + 1; }
static int *middle(int *p) { return inner(p); }
static int *outer(int *p) { return middle(p); }
int main(void) {
  int a[2], b[2];
  NO_ALIAS(outer(a), outer(b));
  ALIAS(outer(a), &a[1]);
}

//// parameters_crossed
static void add(int *to, const int *from) { NO_ALIAS(to, from); *to += *from; }
static void scale(int *to, const int *by) { ALIAS(to, by); *to *= *by; }
int main(void) {
  int a = 1, b = 2;
  add(&a, &b);
  add(&b, &a);
  scale(&a, &b);
  scale(&a, &a);
}

//// larger_of_two
int *larger(int *a, int *b) { return *a > *b ? a : b; }
int main(void) {
  int a = 1, b = 2, c = 3, d = 4, *p = larger(&a, &b), *q = larger(&c, &d);
  NO_ALIAS(p, q);
  ALIAS(p, &b);
}

//// function_pointer
static int left, right;
static int *get_left(void) { return &left; }
static int *get_right(void) { return &right; }
static int *call(int *(*getter)(void)) { return getter(); }
int main(void) {
  NO_ALIAS(call(get_left), call(get_right));
  ALIAS(call(get_right), &right);
}

//// table_of_operations
struct device { const struct operations *operations; char *in, *out; };
struct operations { char *(*source)(struct device *); char *(*sink)(struct device *); };
static char *source(struct device *d) { return d->in; }
static char *sink(struct device *d) { return d->out; }
static const struct operations plain = {source, sink};
int main(void) {
  char in[4], out[4];
  struct device *d = malloc(sizeof *d);
  d->operations = &plain, d->in = in, d->out = out;
  NO_ALIAS(d->operations->source(d), d->operations->sink(d));
  ALIAS(d->operations->sink(d), out);
}

//// variadic
static int *nth(int n, ...) {
  va_list arguments;
  int *found = NULL;
  va_start(arguments, n);
  while (n-- >= 0) found = va_arg(arguments, int *);
  va_end(arguments);
  return found;
}
int main(void) {
  int a, b, c, *p = nth(1, &a, &b);
  ALIAS(p, &b);
  NO_ALIAS(p, &c);
}

//// variadic_outputs
static void fill(int *value, ...) {
  va_list slots;
  va_start(slots, value);
  for (int **slot; (slot = va_arg(slots, int **));) *slot = value;
  va_end(slots);
}
int main(void) {
  int a, b, *p = &a, *q = &a, *r = &a;
  fill(&b, &p, &q, NULL);
  ALIAS(q, &b);
  NO_ALIAS(r, &b);
}
