// The load of a reference has metadata. The pointer must still be followed to its readers.

__attribute__((noinline)) int pick(bool c) {
  int a = 1, b = 2;
  int &r = a;
  int *p = &b;
  if (c) p = &r;
  return *p;
}
int main(int argc, char **) { return pick(argc == 1); }
