/* Each bad_RULE_* has a finding of that rule, and no ok_* has any. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct buffer {
  char *data;
  size_t size;
  bool is_owner;
};
struct node {
  struct node *next;
  int value;
};
struct list {
  struct node *head;
};
struct span {
  char *start;
  size_t size;
};
void hand_over(void *block);
static char *cache;
static struct node *registry;

static void die(void) { exit(1); }
static void *must(size_t size) {
  void *block = calloc(1, size);
  if (block == NULL)
    die();
  return block;
}
static char *new_text(void) { return must(8); }
static int create(char **out) {
  if (!(*out = malloc(8)))
    return -1;
  return 0;
}
static void dispose(void *block) {
  if (block)
    free(block);
}
static void discard(char *text) { dispose(text); }
static void clear(char **text) {
  free(*text);
  *text = NULL;
}
static struct buffer *new_buffer(void) {
  struct buffer *buffer = must(sizeof *buffer);
  buffer->data = new_text();
  return buffer;
}
static void delete_buffer(struct buffer *buffer) {
  discard(buffer->data);
  dispose(buffer);
}
static void finish(struct buffer *buffer) {
  if (buffer->is_owner)
    free(buffer->data);
}
static void grow(struct buffer *buffer) {
  char *larger = realloc(buffer->data, buffer->size *= 2);
  if (!larger)
    die();
  buffer->data = larger;
}
static void push(struct list *list, int value) {
  struct node *node = must(sizeof *node);
  node->value = value;
  node->next = list->head;
  list->head = node;
}
static void delete_nodes(struct node *node) {
  if (node) {
    delete_nodes(node->next);
    free(node);
  }
}
static struct span new_span(void) { return (struct span){new_text(), 8}; }
static void delete_span(struct span span) { free(span.start); }
static void drop_cache(void) { free(cache); }
static void keep(void *block) { (void)block; }
static void with(void (*action)(void *), void *block) { action(block); }
static void consume(char *text, int takes_it) {
  puts(text);
  if (takes_it)
    free(text);
}
static int send_or_free(char *text) {
  if (puts(text) < 0) {
    free(text);
    return -1;
  }
  return 0;
}
static char *itself(char *text) { return text; }

void ok_goto_cleanup(void) {
  char *first = NULL, *second = NULL;
  if (!(first = malloc(8)))
    goto done;
  if (!(second = malloc(8)))
    goto done;
  puts("x");
done:
  free(second);
  free(first);
}
void bad_leak_goto_wrong_label(void) {
  char *first = malloc(8), *second;
  if (!first)
    goto out;
  if (!(second = malloc(8)))
    goto out;
  free(second);
  free(first);
out:
  puts("x");
}
void bad_double_free_goto(void) {
  char *text = new_text();
  if (rand()) {
    free(text);
    goto done;
  }
  puts(text);
done:
  free(text);
}
void ok_out_parameter(void) {
  char *text;
  if (create(&text) < 0)
    return;
  free(text);
}
void bad_leak_out_parameter(void) {
  char *text;
  if (create(&text) == 0)
    strcpy(text, "x");
}
void ok_given_to_caller(char **out) { create(out); }
void ok_cleared_twice(void) {
  char *text = new_text();
  clear(&text);
  clear(&text);
}
void bad_use_after_free_of_copy(void) {
  char *text = new_text(), *copy = text;
  clear(&text);
  puts(copy);
}
void bad_use_after_free_interior(void) {
  char *text = new_text(), *middle = text + 4;
  discard(text);
  *middle = 0;
}
void bad_use_after_free_returned_alias(void) {
  char *text = new_text(), *alias = itself(text);
  free(text);
  alias[0] = 0;
}
void bad_use_after_free_of_parameter(struct buffer *buffer) {
  discard(buffer->data);
  puts(buffer->data);
}
void ok_field_replaced(struct buffer *buffer) {
  discard(buffer->data);
  buffer->data = new_text();
  puts(buffer->data);
}
void ok_nested_wrappers(void) { delete_buffer(new_buffer()); }
void bad_leak_of_field(void) { free(new_buffer()); }
void bad_double_free_of_field(void) {
  struct buffer *buffer = new_buffer();
  free(buffer->data);
  delete_buffer(buffer);
}
void bad_use_after_free_wrong_order(void) {
  struct buffer *buffer = new_buffer();
  char *data = buffer->data;
  free(buffer);
  buffer->size = 0;
  free(data);
}
void ok_owner_flag(void) {
  struct buffer owner = {new_text(), 8, true}, borrower = owner;
  borrower.is_owner = false;
  finish(&borrower);
  finish(&owner);
}
void bad_leak_overwritten(void) {
  char *text = new_text();
  text = new_text();
  free(text);
}
void bad_leak_in_loop(void) {
  for (int i = 0; i < 9; i++) {
    char *text = strdup("x");
    if (rand())
      continue;
    free(text);
  }
}
void bad_double_free_in_loop(void) {
  char *text = new_text();
  do
    free(text);
  while (rand());
}
void ok_previous_turn_freed(void) {
  char *last = NULL;
  while (rand()) {
    char *next = new_text();
    free(last);
    last = next;
  }
  free(last);
}
void ok_array_of_blocks(void) {
  char *rows[4];
  for (int i = 0; i < 4; i++)
    rows[i] = new_text();
  for (int i = 0; i < 4; i++)
    free(rows[i]);
}
void bad_use_after_free_of_element(char **rows, int i) {
  free(rows[i]);
  puts(rows[i]);
}
void ok_list_freed_in_loop(void) {
  struct list list = {NULL};
  for (int i = 0; i < 9; i++)
    push(&list, i);
  while (list.head) {
    struct node *next = list.head->next;
    free(list.head);
    list.head = next;
  }
}
void ok_list_freed_by_recursion(void) {
  struct list list = {NULL};
  push(&list, 1);
  push(&list, 2);
  delete_nodes(list.head);
}
void bad_use_after_free_list_step(struct list *list) {
  for (struct node *node = list->head; node; node = node->next)
    free(node);
}
void bad_leak_of_list(void) {
  struct list list = {NULL};
  push(&list, 1);
}
void ok_linked_into_global(void) {
  struct node *node = must(sizeof *node);
  node->next = registry;
  registry = node;
}
void ok_reallocated(void) {
  char *text = new_text(), *larger = realloc(text, 99);
  if (!larger) {
    free(text);
    return;
  }
  free(larger);
}
void ok_grown_in_callee(void) {
  struct buffer buffer = {new_text(), 8};
  grow(&buffer);
  grow(&buffer);
  puts(buffer.data);
  free(buffer.data);
}
void bad_use_after_free_moved_by_realloc(void) {
  struct buffer buffer = {new_text(), 8};
  char *old = buffer.data;
  grow(&buffer);
  puts(old);
  free(buffer.data);
}
void bad_leak_realloc_fails(void) {
  char *text = new_text();
  if (!(text = realloc(text, 99)))
    return;
  free(text);
}
void ok_struct_by_value(void) { delete_span(new_span()); }
void bad_double_free_struct_by_value(void) {
  struct span span = new_span(), copy = span;
  delete_span(span);
  delete_span(copy);
}
void bad_use_after_free_global(void) {
  cache = new_text();
  drop_cache();
  puts(cache);
}
void ok_global_made_again(void) {
  drop_cache();
  cache = new_text();
  puts(cache);
}
void bad_double_free_callback(void) {
  char *text = new_text();
  with(free, text);
  free(text);
}
void ok_callback_frees(void) { with(dispose, new_text()); }
void ok_callback_keeps(void) {
  char *text = new_text();
  with(keep, text);
  free(text);
}
void ok_flag_argument(void) {
  char *text = new_text();
  consume(text, 0);
  consume(text, 1);
}
void bad_leak_flag_argument(void) { consume(new_text(), 0); }
void ok_status_tells_who_frees(void) {
  char *text = new_text();
  if (send_or_free(text) != 0)
    return;
  free(text);
}
void bad_double_free_status_ignored(void) {
  char *text = new_text();
  send_or_free(text);
  free(text);
}
void ok_local_flag(void) {
  char *text = new_text();
  bool is_freed = false;
  if (rand()) {
    free(text);
    is_freed = true;
  }
  if (!is_freed)
    free(text);
}
void ok_stack_or_heap(size_t size) {
  char small[16], *text = size > sizeof small ? malloc(size) : small;
  if (text != small)
    free(text);
}
void ok_same_comparison(int size, int limit) {
  char *text = NULL;
  if (size > limit)
    text = new_text();
  puts("x");
  if (size > limit)
    free(text);
}
void bad_leak_changed_condition(int wanted) {
  char *text = NULL;
  if (wanted)
    text = new_text();
  wanted = rand();
  if (wanted)
    free(text);
}
void ok_switch_twice(int kind) {
  char *text = new_text();
  switch (kind) {
  case 1:
  case 2:
    free(text);
  }
  if (kind != 1 && kind != 2)
    free(text);
}
void bad_double_free_fall_through(int kind) {
  char *text = new_text();
  switch (kind) {
  case 1:
    free(text);
  default:
    free(text);
  }
}
void ok_program_ends(void) {
  char *text = new_text();
  if (rand())
    die();
  else
    free(text);
}
void ok_given_to_unknown_code(void) { hand_over(new_text()); }
void ok_compared_after_free(char *other) {
  char *text = new_text();
  free(text);
  puts(text == other ? "same" : "other");
}
