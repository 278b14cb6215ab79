// The two calls spell one address in two ways. A pointer made from the argument stays based on it.

struct S { int a, b; } g;
__attribute__((noinline)) static void bump(int *b) { ((struct S *)((char *)b - 4))->a += 1; }
int main(void) {
  struct S *s = &g;
  bump(&g.b);
  bump(&s->b);
  return g.a;
}
