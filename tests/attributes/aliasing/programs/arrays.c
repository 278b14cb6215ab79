#include <stdlib.h>
#include <string.h>

//// constant_indices
int main(void) {
  int a[4], *p = a + 1;
  NO_ALIAS(&a[0], p);
  ALIAS(&a[3], p + 2);
  NO_OVERLAP(&a[2], p);
}

//// variable_index
int main(int argc, char **argv) {
  int a[4], b[4];
  ALIAS(&a[argc], &a[1]);
  NO_ALIAS(&a[argc], &b[argc]);
}

//// of_pointers
int main(int argc, char **argv) {
  int x, y, z, other;
  int *table[3] = {&x, &y, &z};
  NO_ALIAS(table[0], table[2]);
  ALIAS(table[argc], &y);
  NO_ALIAS(table[argc], &other);
}

//// of_structs
struct entry { int *key, *value; };
int keys[8], values[8];
int main(void) {
  struct entry entries[8];
  for (int i = 0; i < 8; i++) {
    entries[i].key = &keys[i];
    entries[i].value = &values[i];
  }
  for (int i = 0; i < 8; i++) {
    NO_ALIAS(entries[i].key, entries[7 - i].value);
    NO_ALIAS(&entries[i].key, &entries[7 - i].value);
    ALIAS(entries[i].key, &keys[3]);
  }
}

//// matrix
int main(int argc, char **argv) {
  double m[3][3];
  NO_ALIAS(&m[0][2], &m[1][0]);
  NO_ALIAS(&m[argc][0], &m[argc][1]);
  ALIAS(&m[argc][1], &m[1][argc]);
}

//// rows_on_the_heap
int main(void) {
  int **rows = malloc(4 * sizeof *rows), *sums = calloc(4, sizeof *sums);
  for (int i = 0; i < 4; i++) rows[i] = calloc(4, sizeof **rows);
  int *last = rows[3];
  for (int i = 0; i < 4; i++) {
    NO_ALIAS(rows[i], &sums[i]);
    NO_ALIAS(rows[i], rows);
    ALIAS(rows[i], last);
  }
}

//// walked_by_pointer
int main(void) {
  char source[8] = "abcdefg", target[8];
  char *to = target;
  for (const char *from = source; *from; from++, to++) {
    *to = *from;
    NO_ALIAS(from, to);
    ALIAS(to, &target[5]);
  }
}

//// grown_by_realloc
struct vector { int **items; size_t size, capacity; };
static void push(struct vector *v, int *item) {
  if (v->size == v->capacity) {
    v->capacity = v->capacity ? 2 * v->capacity : 1;
    v->items = realloc(v->items, v->capacity * sizeof *v->items);
  }
  v->items[v->size++] = item;
}
int main(void) {
  int a, b, c;
  struct vector v = {0};
  push(&v, &a);
  push(&v, &b);
  ALIAS(v.items[0], &a);
  NO_ALIAS(v.items[1], &c);
}

//// sorted
static int by_value(const void *a, const void *b) { return **(int **)a - **(int **)b; }
int main(void) {
  int big = 2, small = 1, unrelated;
  int *order[2] = {&big, &small};
  qsort(order, 2, sizeof *order, by_value);
  ALIAS(order[0], &small);
  NO_ALIAS(order[0], &unrelated);
}

//// searched_string
int main(void) {
  char path[] = "usr/lib", name[] = "lib";
  char *slash = strchr(path, '/');
  ALIAS(slash, path + 3);
  NO_ALIAS(slash, name);
}

//// shifted_by_memmove
int main(void) {
  int a, b, c, d;
  int *queue[3] = {&a, &b, &c};
  memmove(queue, queue + 1, 2 * sizeof *queue);
  ALIAS(queue[0], &b);
  ALIAS(queue[1], queue[2]);
  NO_ALIAS(queue[0], &a);
  NO_ALIAS(queue[1], &d);
}
