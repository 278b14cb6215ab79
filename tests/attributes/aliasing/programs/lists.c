#include <stdlib.h>
struct node { struct node *next; int *data; };

//// on_the_stack
int main(void) {
  int x, y, z;
  struct node c = {NULL, &z}, b = {&c, &y}, a = {&b, &x};
  ALIAS(a.next->next, &c);
  NO_ALIAS(a.next, b.next);
  NO_ALIAS(a.next->data, a.next->next->data);
}

//// two_built_in_loops
int odd[4], even[4];
int main(void) {
  struct node *odds = NULL, *evens = NULL;
  for (int i = 0; i < 4; i++) {
    struct node *n = malloc(sizeof *n), *m = malloc(sizeof *m);
    n->data = &odd[i], n->next = odds, odds = n;
    m->data = &even[i], m->next = evens, evens = m;
  }
  for (struct node *p = odds, *q = evens; p; p = p->next, q = q->next) {
    NO_ALIAS(p, q);
    NO_ALIAS(p->data, q->data);
    ALIAS(p->data, &odd[0]);
  }
}

//// built_by_cons
struct node *cons(int *data, struct node *next) {
  struct node *n = malloc(sizeof *n);
  n->data = data;
  n->next = next;
  return n;
}
int main(void) {
  int x, y, z;
  struct node *one = cons(&x, cons(&y, NULL)), *other = cons(&z, NULL);
  NO_ALIAS(one, other);
  NO_ALIAS(one->data, other->data);
  ALIAS(one->next->data, &y);
}

//// built_by_push
static void push(struct node **head, int *data) {
  struct node *n = malloc(sizeof *n);
  n->data = data;
  n->next = *head;
  *head = n;
}
int main(void) {
  int x, y, z;
  struct node *todo = NULL, *done = NULL;
  push(&todo, &x);
  push(&todo, &y);
  push(&done, &z);
  ALIAS(todo->next->data, &x);
  NO_ALIAS(todo, done);
  NO_ALIAS(todo->data, todo->next);
}

//// ring
struct link { struct link *prev, *next; };
static void init(struct link *l) { l->prev = l->next = l; }
static void insert(struct link *head, struct link *l) {
  l->next = head->next;
  l->prev = head;
  head->next->prev = l;
  head->next = l;
}
int main(void) {
  struct link head, spare, a, b;
  init(&head);
  init(&spare);
  insert(&head, &a);
  insert(&head, &b);
  ALIAS(head.prev, &a);
  ALIAS(a.next, &head);
  NO_ALIAS(head.next, head.prev);
  NO_ALIAS(spare.next, head.next);
}

//// reversed
int main(void) {
  int x;
  struct node c = {NULL, &x}, b = {&c, &x}, a = {&b, &x}, apart = {NULL, &x};
  struct node *previous = NULL, *current = &a;
  while (current) {
    struct node *next = current->next;
    current->next = previous;
    previous = current;
    current = next;
  }
  ALIAS(previous, &c);
  ALIAS(b.next, &a);
  NO_ALIAS(previous->next, &apart);
}

//// queue_with_a_tail
struct queue { struct node *head, **tail; };
static void append(struct queue *q, struct node *n) {
  n->next = NULL;
  *q->tail = n;
  q->tail = &n->next;
}
int main(void) {
  struct node first, second;
  struct queue q = {NULL, &q.head};
  append(&q, &first);
  append(&q, &second);
  ALIAS(first.next, &second);
  ALIAS(q.tail, &second.next);
  NO_ALIAS(q.head, &second);
}

//// hash_table
struct item { struct item *next; const char *key; int *value; };
static struct item *buckets[8];
static void put(const char *key, int *value) {
  struct item *item = malloc(sizeof *item), **bucket = &buckets[key[0] % 8];
  *item = (struct item){*bucket, key, value};
  *bucket = item;
}
static struct item *find(const char *key) {
  struct item *item = buckets[key[0] % 8];
  while (item && item->key[0] != key[0]) item = item->next;
  return item;
}
int main(void) {
  int one, two, three;
  put("a", &one);
  put("i", &two);
  struct item *found = find("a");
  ALIAS(found->value, &one);
  NO_ALIAS(found->value, &three);
  NO_ALIAS(found->value, found->key);
}
