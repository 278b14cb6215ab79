#include <stdlib.h>
struct tree { struct tree *left, *right; int *key; };

//// leftmost
struct tree *leftmost(struct tree *t) { return t->left ? leftmost(t->left) : t; }
int main(void) {
  struct tree a = {0}, b = {&a}, c = {0}, d = {&c};
  struct tree *p = leftmost(&b), *q = leftmost(&d);
  ALIAS(p, &a);
  NO_ALIAS(p, q);
}

//// insert
static struct tree *insert(struct tree *t, int *key) {
  if (!t) {
    t = calloc(1, sizeof *t);
    t->key = key;
  } else if (*key < *t->key) {
    t->left = insert(t->left, key);
  } else {
    t->right = insert(t->right, key);
  }
  return t;
}
int main(void) {
  int keys[3] = {2, 1, 3}, absent;
  struct tree *root = NULL;
  for (int i = 0; i < 3; i++) root = insert(root, &keys[i]);
  ALIAS(root->left->key, &keys[1]);
  NO_ALIAS(root->right->key, &absent);
  NO_ALIAS(root->key, root->left);
}

//// mutual
static int *odd(int n, int *a, int *b);
static int *even(int n, int *a, int *b) { return n ? odd(n - 1, a, b) : a; }
static int *odd(int n, int *a, int *b) { return n ? even(n - 1, a, b) : b; }
int main(void) {
  int a, b, c, *p = even(7, &a, &b);
  ALIAS(p, &b);
  NO_ALIAS(p, &c);
}

//// slot_in_each_frame
static int a, b, c;
static void descend(int depth, int **above) {
  int *own = &a;
  if (above) {
    own = &b;
    ALIAS(*above, &a);
    NO_ALIAS(own, &a);
    NO_ALIAS(*above, &c);
  }
  if (depth) descend(depth - 1, &own);
}
int main(void) { descend(2, NULL); }

//// towers
static void move(int n, int *from, int *to, int *via, int *count) {
  if (!n) return;
  move(n - 1, from, via, to, count);
  NO_ALIAS(from, count);
  NO_ALIAS(from, to);
  --*from, ++*to, ++*count;
  move(n - 1, via, to, from, count);
}
int main(void) {
  int a = 3, b = 0, c = 0, count = 0;
  move(3, &a, &b, &c, &count);
}

//// written_on_the_way_back
static int a, b, c, *mark;
static void unwind(int n) {
  mark = &a;
  if (n) {
    unwind(n - 1);
    ALIAS(mark, &b);
  }
  mark = &b;
}
int main(void) {
  mark = &c;
  unwind(2);
  NO_ALIAS(mark, &c);
}
