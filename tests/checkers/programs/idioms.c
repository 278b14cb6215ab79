/* Each bad_RULE_* has a finding of that rule, and no ok_* has any. */
#define _GNU_SOURCE
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct entry {
  char *key, *value;
};
struct vector {
  char **items;
  int count;
};
struct counted {
  int references;
  char *data;
};
struct tree {
  struct tree *left, *right;
};
struct options {
  int is_owner;
  char *text;
};
struct operations {
  void *(*make)(size_t);
  void (*destroy)(void *);
};
struct guarded {
  int value;
  pthread_mutex_t *mutex;
};
union either {
  char *text;
  void *block;
};
static const struct operations standard = {malloc, free};
static void (*hook)(const char *);
static struct {
  char name[16], command[16];
} settings;
static char *slots[4], *instance;
static pthread_mutex_t mutexes[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static pthread_cond_t ready = PTHREAD_COND_INITIALIZER;
static int always = 1;

static void *must(size_t size) {
  void *block = malloc(size);
  assert(block);
  return block;
}
static void append(struct vector *vector, char *item) { vector->items[vector->count++] = item; }
static char *value_of(struct entry *entry) { return entry->value; }
static void set_value(struct entry *entry, char *value) { entry->value = value; }
static void replace_value(struct entry *entry, char *value) {
  free(entry->value);
  entry->value = value;
}
static struct entry *new_entry(char *key, char *value) {
  struct entry *entry = malloc(sizeof *entry);
  if (!entry)
    abort();
  entry->key = key;
  entry->value = value;
  return entry;
}
static void swap(char **a, char **b) {
  char *old = *a;
  *a = *b;
  *b = old;
}
static char *take(char **slot) {
  char *old = *slot;
  *slot = NULL;
  return old;
}
static void unreference(struct counted *counted) {
  if (--counted->references == 0)
    free(counted);
}
static struct tree *plant(int depth) {
  if (!depth)
    return NULL;
  struct tree *tree = must(sizeof *tree);
  tree->left = plant(depth - 1);
  tree->right = plant(depth - 1);
  return tree;
}
static void fell(struct tree *tree) {
  if (!tree)
    return;
  fell(tree->left);
  fell(tree->right);
  free(tree);
}
static void finish(struct options *options) {
  if (options->is_owner)
    free(options->text);
}
static void free_pointee(char **text) { free(*text); }
static char *choose(int which, char *first, char *second) { return which ? first : second; }
static char *read_line(void) {
  static char line[64];
  return fgets(line, sizeof line, stdin);
}
static char *joined(const char *left, const char *right) {
  char *both = must(strlen(left) + strlen(right) + 1);
  memcpy(both, left, strlen(left));
  memcpy(both + strlen(left), right, strlen(right) + 1);
  return both;
}
static void run(const char *text) { system(text); }
static void print(const char *text) { puts(text); }
static char *the_instance(void) { return instance ? instance : (instance = must(8)); }
static void lock(pthread_mutex_t *mutex) {
  if (pthread_mutex_lock(mutex) != 0)
    abort();
}
static void unlock(pthread_mutex_t *mutex) { pthread_mutex_unlock(mutex); }
static int lock_if_positive(struct guarded *guarded) {
  lock(guarded->mutex);
  if (guarded->value > 0)
    return 1;
  unlock(guarded->mutex);
  return 0;
}
static void count_down(int n) {
  lock(&mutexes[0]);
  if (n)
    count_down(n - 1);
  unlock(&mutexes[0]);
}
static int yes(void) { return 1; }
static FILE *open_or_die(void) {
  FILE *file = fopen("x", "r");
  if (!file)
    exit(1);
  return file;
}
static void even(char *text, int n);
static void odd(char *text, int n) { n ? even(text + 1, n - 1) : run(text); }
static void even(char *text, int n) { n ? odd(text + 1, n - 1) : print(text); }

struct methods {
  void (*send)(const char *);
  void (*destroy)(void *);
};
struct object {
  const struct methods *methods;
  char *name;
};
static void destroy_all(void *object) { free(((struct object *)object)->name), free(object); }
static const struct methods shell = {run, destroy_all}, terminal = {print, free};
static struct object *new_object(const struct methods *methods) {
  struct object *object = must(sizeof *object);
  object->methods = methods;
  object->name = NULL;
  return object;
}
static void send_and_destroy(struct object *object, const char *text) {
  object->methods->send(text);
  object->methods->destroy(object);
}
static void free_all(char **items, int count) {
  for (int i = 0; i < count; i++)
    free(items[i]);
}
static void (*sender(int runs))(const char *) { return runs ? run : print; }

void bad_taint_getline(void) {
  char *line = NULL;
  size_t size = 0;
  if (getline(&line, &size, stdin) > 0)
    system(line);
  free(line);
}
void bad_taint_static_buffer(void) { system(read_line()); }
void bad_taint_joined(void) {
  char *command = joined("ls ", getenv("X"));
  system(command);
  free(command);
}
void ok_constants_joined(void) {
  char *command = joined("ls ", "-l");
  system(command);
  free(command);
}
void bad_taint_asprintf(void) {
  char *command;
  if (asprintf(&command, "ls %s", getenv("X")) < 0)
    return;
  system(command);
  free(command);
}
void bad_taint_argument_vector(void) {
  char *words[] = {"sh", "-c", getenv("X"), NULL};
  execv("/bin/sh", words);
}
void ok_other_element(void) {
  char *words[] = {"ls", getenv("X")};
  system(words[0]);
}
void ok_other_field_of_any_element(int i, int j) {
  struct entry entries[4] = {0};
  entries[i].key = getenv("X");
  system(entries[j].value);
}
void bad_taint_any_element(int i, int j) {
  struct entry entries[4] = {0};
  entries[i].value = getenv("X");
  run(value_of(&entries[j]));
}
void bad_taint_vector(struct vector *vector) {
  append(vector, getenv("X"));
  system(vector->items[0]);
}
void bad_taint_swapped(void) {
  char *first = getenv("X"), *second = "ls";
  swap(&first, &second);
  system(second);
}
void ok_swapped_away(void) {
  char *first = getenv("X"), *second = "ls";
  swap(&first, &second);
  system(first);
}
void ok_other_one_chosen(void) { system(choose(0, getenv("X"), "ls")); }
void bad_taint_chosen(void) { system(choose(1, getenv("X"), "ls")); }
void bad_taint_hook(void) {
  hook = run;
  hook(getenv("X"));
}
void ok_hook_replaced(void) {
  hook = run;
  hook = print;
  hook(getenv("X"));
}
void ok_field_of_global(void) {
  strcpy(settings.name, getenv("X"));
  system(settings.command);
}
void bad_taint_one_of_two_buffers(int which) {
  char first[9] = "ls", second[9] = "ls";
  fgets(which ? first : second, 9, stdin);
  system(first);
}
void bad_taint_characters(void) {
  char line[9] = "";
  for (int i = 0, c; i < 8 && (c = getchar()) != EOF; i++)
    line[i] = c;
  system(line);
}
void bad_taint_newline_stripped(void) {
  char line[99];
  if (!fgets(line, sizeof line, stdin) || line[0] == '#')
    return;
  line[strcspn(line, "\n")] = 0;
  system(strchr(line, ' '));
}
void ok_buffer_cleared(void) {
  char line[99];
  fgets(line, sizeof line, stdin);
  memset(line, 0, sizeof line);
  strcat(line, "ls");
  system(line);
}
void ok_heap_buffer_overwritten(void) {
  char *line = must(99);
  fgets(line, 99, stdin);
  snprintf(line, 99, "ls %s", "-l");
  system(line);
  free(line);
}
void ok_input_only_decides(void) { system(strcmp(getenv("X"), "long") ? "ls" : "ls -l"); }
void bad_taint_mutual_recursion(int n) { even(getenv("X"), n); }
void bad_taint_scanned_length(char *to, char *from) {
  int size;
  if (scanf("%d", &size) == 1)
    memcpy(to, from, size);
}
void ok_scanned_length_in_range(char *to, char *from) {
  int size;
  if (scanf("%d", &size) != 1 || size < 0 || size > 8)
    return;
  memcpy(to, from, size);
}
void bad_taint_constructed(void) {
  struct entry *entry = new_entry("ls", getenv("X"));
  run(entry->value);
  free(entry);
}
void ok_other_constructed(void) {
  struct entry *one = new_entry("a", getenv("X")), *other = new_entry("b", "ls");
  run(other->value);
  free(one);
  free(other);
}

void ok_freed_through_getter(void) {
  struct entry entry;
  set_value(&entry, must(8));
  free(value_of(&entry));
}
void bad_use_after_free_getter(struct entry *entry) {
  char *old = value_of(entry);
  replace_value(entry, must(8));
  puts(old);
}
void bad_double_free_getter(struct entry *entry) {
  free(value_of(entry));
  free(entry->value);
}
void ok_replaced_twice(struct entry *entry) {
  replace_value(entry, must(8));
  replace_value(entry, must(8));
  puts(value_of(entry));
}
void bad_leak_setter_overwrites(void) {
  struct entry entry;
  set_value(&entry, must(8));
  set_value(&entry, must(8));
  free(entry.value);
}
void ok_swapped_and_freed(void) {
  char *first = must(8), *second = must(8);
  swap(&first, &second);
  free(first);
  free(second);
}
void ok_taken_out(void) {
  char *slot = must(8);
  free(take(&slot));
  free(slot);
}
void ok_put_into_vector(struct vector *vector) { append(vector, must(8)); }
void ok_reference_left(void) {
  struct counted *counted = must(sizeof *counted);
  counted->references = 2;
  unreference(counted);
  counted->data = NULL;
  unreference(counted);
}
void bad_use_after_free_last_reference(void) {
  struct counted *counted = must(sizeof *counted);
  counted->references = 1;
  unreference(counted);
  counted->data = NULL;
}
void ok_tree(void) { fell(plant(3)); }
void bad_leak_tree(void) { plant(3); }
void bad_double_free_tree(void) {
  struct tree *tree = plant(3);
  fell(tree);
  fell(tree);
}
void ok_zeroed_flag(void) {
  struct options options = {0};
  options.text = must(8);
  finish(&options);
  free(options.text);
}
void ok_flag_from_initializer(void) {
  struct options options = {1, NULL};
  options.text = must(8);
  finish(&options);
}
void ok_cleanup_attribute(void) { __attribute__((cleanup(free_pointee))) char *text = must(8); }
void ok_table_of_operations(void) { standard.destroy(standard.make(8)); }
void bad_leak_table_of_operations(void) { standard.make(8); }
void bad_double_free_union(void) {
  union either either = {must(8)};
  free(either.text);
  free(either.block);
}
void ok_singleton(void) { puts(the_instance()); }
void ok_kept_in_global_array(int i) { slots[i] = must(8); }
void ok_constant_conditions(void) {
  char *text = must(8);
  if (!always)
    free(text);
  if (yes())
    free(text);
}
void ok_condition_in_variable(int a, int b) {
  char *text = NULL;
  int wanted = a > 0 && b > 0;
  if (wanted)
    text = must(8);
  if (wanted)
    free(text);
}
void ok_same_conjunction(int a, int b) {
  char *text = must(8);
  if (a && b)
    free(text);
  if (!(a && b))
    free(text);
}
void ok_same_disjunction(int a, int b) {
  char *text = NULL;
  if (a || b)
    text = must(8);
  if (a || b)
    free(text);
}
void ok_both_tested_at_once(void) {
  char *first = malloc(8), *second = malloc(8);
  if (!first || !second) {
    free(first);
    free(second);
    return;
  }
  free(first);
  free(second);
}
void bad_leak_both_tested_at_once(void) {
  char *first = malloc(8), *second = malloc(8);
  if (!first || !second)
    return;
  free(first);
  free(second);
}
void ok_unlikely_failure(void) {
  char *text = malloc(8);
  if (__builtin_expect(text == NULL, 0))
    return;
  free(text);
}
void ok_status_variable(void) {
  int status = 0;
  char *text = malloc(8);
  if (!text)
    status = -1;
  if (status == 0)
    free(text);
}
void ok_grown_in_loop(int n) {
  char *text = NULL;
  for (int i = 0; i < n; i++) {
    char *larger = realloc(text, i + 1);
    if (!larger)
      break;
    text = larger;
  }
  free(text);
}
void ok_rows(int n) {
  char **rows = must(n * sizeof *rows);
  for (int i = 0; i < n; i++)
    rows[i] = must(8);
  for (int i = 0; i < n; i++)
    free(rows[i]);
  free(rows);
}
void ok_one_turn(void) {
  char *text = must(8);
  for (int i = 0; i < 1; i++)
    free(text);
}
void ok_freed_in_last_turn(void) {
  char *text = must(8);
  for (int i = 0; i < 3; i++) {
    puts(text);
    if (i == 2)
      free(text);
  }
}
void ok_either_one_first(int which) {
  char *first = must(8), *second = must(8);
  free(which ? first : second);
  free(which ? second : first);
}
void bad_leak_in_endless_loop(void) {
  for (;;)
    puts(strdup("x"));
}
void bad_leak_aligned(void) {
  void *block;
  if (posix_memalign(&block, 64, 64) == 0)
    memset(block, 0, 64);
}
void bad_use_after_free_copied_from(char *to) {
  char *text = must(8);
  free(text);
  memcpy(to, text, 8);
}
void ok_address_printed(void) {
  char *text = must(8);
  free(text);
  text = NULL;
  printf("%p\n", text);
}

void ok_standard_stream_kept(const char *name) {
  FILE *file = name ? open_or_die() : stdin;
  fgetc(file);
  if (file != stdin)
    fclose(file);
  fgetc(stdin);
}
void bad_file_copy_closed(void) {
  FILE *file = open_or_die(), *copy = file;
  fclose(copy);
  feof(file);
}
void ok_two_from_one_wrapper(void) {
  FILE *first = open_or_die(), *second = open_or_die();
  fclose(first);
  fgetc(second);
  fclose(second);
}
void ok_both_ends_of_pipe(void) {
  int ends[2];
  for (int i = 0; i < 2; i++) {
    pipe(ends);
    close(ends[0]);
    write(ends[1], "x", 1);
    close(ends[1]);
  }
}
void ok_two_of_an_array(void) {
  lock(&mutexes[0]);
  lock(&mutexes[1]);
  unlock(&mutexes[1]);
  unlock(&mutexes[0]);
}
void ok_all_of_an_array(void) {
  for (int i = 0; i < 2; i++)
    lock(&mutexes[i]);
  unlock(&mutexes[0]);
  unlock(&mutexes[1]);
}
void bad_lock_recursion(void) { count_down(2); }
void ok_held_on_success(struct guarded *guarded) {
  if (lock_if_positive(guarded))
    unlock(guarded->mutex);
}
void bad_lock_released_on_failure_too(struct guarded *guarded) {
  lock_if_positive(guarded);
  unlock(guarded->mutex);
}
void ok_wait(struct guarded *guarded) {
  lock(guarded->mutex);
  while (!guarded->value)
    pthread_cond_wait(&ready, guarded->mutex);
  unlock(guarded->mutex);
}
void ok_held_flag(int n) {
  int is_held = 0;
  while (n--) {
    if (!is_held)
      lock(&mutexes[1]), is_held = 1;
    if (rand())
      unlock(&mutexes[1]), is_held = 0;
  }
  if (is_held)
    unlock(&mutexes[1]);
}

void bad_taint_method(void) { send_and_destroy(new_object(&shell), getenv("X")); }
void ok_other_table_of_methods(void) { send_and_destroy(new_object(&terminal), getenv("X")); }
void ok_destructor_frees_the_name(void) {
  struct object *object = new_object(&shell);
  object->name = must(8);
  send_and_destroy(object, "ls");
}
void bad_leak_destructor_forgets_the_name(void) {
  struct object *object = new_object(&terminal);
  object->name = must(8);
  send_and_destroy(object, "ls");
}
void ok_loop_that_must_run(void) {
  char *items[] = {must(8), must(8)};
  free_all(items, 2);
}
void bad_taint_callback_returned(void) { sender(1)(getenv("X")); }
void ok_harmless_callback_returned(void) { sender(0)(getenv("X")); }
void ok_same_comparison_of_floats(float share) {
  char *text = share > 0.5 ? must(8) : NULL;
  if (share > 0.5)
    free(text);
}
void ok_condition_that_a_library_only_reads(const char *name) {
  char *text = name[0] == 'a' ? must(8) : NULL;
  puts(name);
  if (name[0] == 'a')
    free(text);
}
void ok_large_byte(void) {
  char *text = must(8);
  unsigned char kind = 200;
  if (kind == 200)
    free(text);
}
void bad_taint_continued_at_an_offset(void) {
  char line[99];
  sprintf(line + sprintf(line, "%s", getenv("X")), " -l");
  system(line);
}
