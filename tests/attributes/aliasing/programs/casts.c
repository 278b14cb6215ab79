#include <stdint.h>
#include <stdlib.h>
#include <string.h>

//// union_members
int main(void) {
  union { int i; double d; char bytes[8]; } u;
  ALIAS(&u.i, &u.d);
  NO_ALIAS(&u.i, &u.bytes[2]);
  OVERLAP(&u.i, &u.bytes[2]);
  NO_OVERLAP(&u.i, &u.bytes[4]);
}

//// union_of_pointers
int main(void) {
  int x;
  float y;
  union { int *i; float *f; } u;
  u.i = &x;
  ALIAS(u.f, &x);
  NO_ALIAS(u.f, &y);
}

//// union_with_an_integer
int main(void) {
  int x, y;
  union { int *pointer; uintptr_t bits; } u, v;
  u.pointer = &x;
  v.bits = u.bits;
  ALIAS(v.pointer, &x);
  NO_ALIAS(v.pointer, &y);
}

//// tagged_union
struct value { enum { NUMBER, TEXT, PAIR } kind; union { long number; char *text; struct { struct value *car, *cdr; }; }; };
int main(void) {
  char hello[] = "hello";
  struct value n = {NUMBER, .number = 4}, t = {TEXT, .text = hello}, p = {PAIR, .car = &n, .cdr = &t};
  ALIAS(p.cdr->text, hello);
  NO_ALIAS(p.car, p.cdr);
}

//// through_void
struct job { void *argument, *result; };
int main(void) {
  int input;
  double output;
  struct job job = {&input, &output};
  void *opaque = &job;
  ALIAS((int *)((struct job *)opaque)->argument, &input);
  NO_ALIAS(((struct job *)opaque)->result, &input);
}

//// common_prefix
struct shape { int kind; int *style; };
struct circle { struct shape base; int *radius; };
int main(void) {
  int style, radius;
  struct circle c = {{1, &style}, &radius};
  struct shape *s = (struct shape *)&c;
  ALIAS(((struct circle *)s)->radius, &radius);
  NO_ALIAS(s->style, c.radius);
}

//// container_of
struct hook { struct hook *next; };
struct task { int *state; struct hook hook; int *owner; };
int main(void) {
  int state, owner;
  struct task task = {&state, {NULL}, &owner};
  struct hook *h = &task.hook;
  struct task *t = (struct task *)((char *)h - offsetof(struct task, hook));
  ALIAS(t, &task);
  ALIAS(t->owner, &owner);
  NO_ALIAS(t->state, &owner);
}

//// round_trip
int main(void) {
  int a[2], b;
  uintptr_t address = (uintptr_t)a;
  int *p = (int *)(address + sizeof(int));
  ALIAS(p, &a[1]);
  NO_ALIAS(p, &a[0]);
  NO_ALIAS(p, &b);
}

//// tag_bit
int main(void) {
  long x, y;
  void *tagged = (void *)((uintptr_t)&x | 1);
  long *p = (long *)((uintptr_t)tagged & ~(uintptr_t)1);
  ALIAS(p, &x);
  NO_ALIAS(p, &y);
}

//// copied_byte_by_byte
static void copy(void *to, const void *from, size_t n) {
  for (size_t i = 0; i < n; i++) ((char *)to)[i] = ((const char *)from)[i];
}
int main(void) {
  int x, y, z;
  int *p = &x, *q = &y;
  copy(&q, &p, sizeof p);
  ALIAS(q, &x);
  NO_ALIAS(q, &z);
}
