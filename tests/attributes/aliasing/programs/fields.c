#include <stdlib.h>
#include <string.h>

//// two_fields
struct point { int x, y; };
int main(void) {
  struct point p, *q = &p;
  NO_ALIAS(&p.x, &q->y);
  ALIAS(&p.y, &q->y);
  ALIAS(q, &p.x);
  OVERLAP(q, &p.y);
  NO_OVERLAP(&p.x, &p.y);
}

//// pointer_fields
struct range { int *low, *high; };
int main(void) {
  int a, b;
  struct range r;
  r.low = &a;
  r.high = &b;
  NO_ALIAS(r.low, r.high);
  ALIAS(r.high, &b);
}

//// nested
struct inner { char tag; int *value; };
struct outer { struct inner first, second; };
int a, b;
int main(void) {
  struct outer *o = malloc(sizeof *o);
  struct inner *in = &o->second;
  o->first.value = &a;
  in->value = &b;
  ALIAS(o->second.value, &b);
  NO_ALIAS(o->first.value, in->value);
  NO_OVERLAP(&o->first, in);
  free(o);
}

//// global_initializer
int width, height;
struct option { const char *name; int *target; } wide = {"width", &width}, high = {"height", &height};
int main(void) {
  NO_ALIAS(wide.target, high.target);
  NO_ALIAS(wide.name, high.name);
  ALIAS(high.target, &height);
}

//// assigned_whole
struct span { char *begin, *end; long flags; };
int main(void) {
  char text[8], other[8];
  struct span s = {text, other, 0}, t;
  t = s;
  ALIAS(t.begin, text);
  NO_ALIAS(t.begin, t.end);
}

//// returned_in_registers
struct two { int *first, *second; };
struct two make(int *a, int *b) { struct two t = {a, b}; return t; }
int main(void) {
  int a, b;
  struct two t = make(&a, &b);
  ALIAS(t.first, &a);
  NO_ALIAS(t.first, t.second);
}

//// passed_by_value
struct big { int *a, *b, *c; };
static int *middle(struct big v) { v.a = v.c; return v.b; }
int main(void) {
  int x, y, z;
  struct big v = {&x, &y, &z};
  int *m = middle(v);
  ALIAS(m, &y);
  NO_ALIAS(m, &x);
  NO_ALIAS(v.a, &z);
}

//// of_a_parameter
struct account { long balance, limit; };
void check(struct account *account) {
  long local;
  NO_ALIAS(&account->balance, &account->limit);
  NO_ALIAS(&account->balance, &local);
}
int main(void) {
  struct account accounts[3];
  for (int i = 0; i < 3; i++) check(&accounts[i]);
}

//// flexible_member
struct packet { int *owner; int length; char data[]; };
int main(int argc, char **argv) {
  int owner;
  struct packet *p = malloc(sizeof *p + 16);
  p->owner = &owner;
  p->length = 16;
  NO_ALIAS(&p->length, p->data);
  NO_ALIAS(&p->length, &p->data[argc]);
  NO_ALIAS(p->owner, p->data);
  ALIAS(p->owner, &owner);
}

//// memcpy_of_a_struct
struct config { int *input, *output; };
int main(void) {
  int in, out;
  struct config original = {&in, &out}, *copy = malloc(sizeof *copy);
  memcpy(copy, &original, sizeof original);
  ALIAS(copy->output, &out);
  NO_ALIAS(copy->input, copy->output);
}

//// memcpy_of_a_part
struct three { int *a, *b, *c; };
int main(void) {
  int x, y, z, w;
  struct three from = {&x, &y, &z}, to = {&w, &w, &w};
  memcpy(&to.a, &from.b, 2 * sizeof(int *));
  ALIAS(to.a, &y);
  ALIAS(to.c, &w);
  NO_ALIAS(to.a, to.b);
  NO_ALIAS(to.b, to.c);
}
