/* Pieces of small services: queues, configuration, workers and callbacks. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <syslog.h>
#include <unistd.h>

struct text { char *data; size_t length; };
struct item { struct item *next; char *label; };
struct queue { struct item *head; pthread_mutex_t guard; int count; };
struct logger { FILE *stream; bool owns; };
struct header { unsigned short kind, length; };
enum status { FINE, BROKEN = -2 };
static struct queue shared = {.guard = PTHREAD_MUTEX_INITIALIZER};
static char editor[64];
static char *cache;

static void *must(void *block) { if (!block) exit(1); return block; }
static void append(struct text *text, const char *more) {
  size_t size = strlen(more);
  text->data = must(realloc(text->data, text->length + size + 1));
  strcpy(text->data + text->length, more);
  text->length += size;
}
static char *trim(char *s) { while (*s == ' ') s++; return s; }
static void say(const char *format, ...) {
  va_list rest;
  va_start(rest, format);
  vfprintf(stderr, format, rest);
  va_end(rest);
}
static void format_into(char *to, const char *format, ...) {
  va_list rest;
  va_start(rest, format);
  vsnprintf(to, 80, format, rest);
  va_end(rest);
}
static struct item *item_new(const char *label) {
  struct item *item = must(calloc(1, sizeof *item));
  item->label = must(strdup(label));
  return item;
}
static void item_free(struct item *item) { free(item->label); free(item); }
static void push(struct item **head, struct item *item) { item->next = *head; *head = item; }
static struct item *pop(struct item **head) {
  struct item *item = *head;
  if (item) *head = item->next;
  return item;
}
static enum status load(char **out) {
  char *block = malloc(32);
  if (!block) return BROKEN;
  if (read(0, block, 31) < 0) { free(block); return BROKEN; }
  *out = block;
  return FINE;
}
static void clear(char **slot) { free(*slot); *slot = NULL; }
static void logger_close(struct logger *logger) { if (logger->owns) fclose(logger->stream); }
static int size_of(struct queue *queue) {
  pthread_mutex_lock(&queue->guard);
  int count = queue->count;
  pthread_mutex_unlock(&queue->guard);
  return count;
}
static void *run_worker(void *command) { system(command); return NULL; }
static void *print_worker(void *line) { puts(line); return NULL; }
static void *free_worker(void *block) { free(block); return NULL; }
static void *count_worker(void *queue) { size_of(queue); return NULL; }
static char *order;
static int by_order(const void *a, const void *b) { return order[*(int *)a] - order[*(int *)b]; }
static int by_count(const void *a, const void *b) { return size_of(&shared); }
static void each(struct item *item, void (*visit)(const char *)) { for (; item; item = item->next) visit(item->label); }
static void execute(const char *command) { system(command); }
static void show(const char *line) { puts(line); }
static int run_entries(const void *a, const void *b) { return system(*(char **)b); }
static void *use_worker(void *block) { return (void *)strlen(block); }
static void spawn(void *(*work)(void *), void *data) {
  pthread_t thread;
  pthread_create(&thread, NULL, work, data);
}
static void finish(int *error, char *block) {
  if (!*block) { if (error) *error = 1; return; }
  if (error) *error = 0;
  free(block);
}
void configure(void) { strncpy(editor, getenv("EDITOR"), 63); }

void bad_taint_grown_text(void) {
  struct text text = {0};
  append(&text, "ls ");
  append(&text, getenv("DIR"));
  system(text.data);
  free(text.data);
}
void bad_taint_token(void) {
  char line[80], *rest;
  if (!fgets(line, sizeof line, stdin)) return;
  strtok_r(line, "=", &rest);
  system(trim(strtok_r(NULL, "\n", &rest)));
}
void bad_taint_variadic_format(void) { say(getenv("GREETING")); }
void ok_variadic_argument(void) { say("%s\n", getenv("GREETING")); }
void bad_taint_variadic_copy(void) {
  char command[80];
  format_into(command, "cat %s", getenv("FILE"));
  system(command);
}
void bad_taint_packet(int socket) {
  struct header header;
  char from[64] = "", to[64];
  if (recv(socket, &header, sizeof header, 0) < 4) return;
  memmove(to, from, header.length);
  puts(to);
}
void ok_packet_clamped(int socket) {
  struct header header;
  char from[64] = "", to[64];
  if (recv(socket, &header, sizeof header, 0) < 4) return;
  if (header.length > sizeof to) header.length = sizeof to;
  memmove(to, from, header.length);
  puts(to);
}
void bad_taint_asprintf(void) {
  char *command;
  if (asprintf(&command, "man %s", getenv("TOPIC")) < 0) return;
  pclose(popen(command, "r"));
  free(command);
}
void bad_taint_getline(void) {
  char *line = NULL;
  size_t size = 0;
  while (getline(&line, &size, stdin) > 0) syslog(LOG_INFO, line);
  free(line);
}
void bad_taint_by_character(void) {
  char word[16];
  int c, n = 0;
  while (n < 15 && (c = getchar()) != EOF) word[n++] = c;
  word[n] = 0;
  execlp(word, word, NULL);
}
void bad_taint_visitor(void) {
  struct item item = {NULL, getenv("JOB")};
  each(&item, execute);
}
void ok_harmless_visitor(void) {
  struct item item = {NULL, getenv("JOB")};
  each(&item, show);
}
void ok_chosen_from_table(void) {
  static const char *const tools[] = {"ls", "date"};
  system(tools[strcmp(getenv("TOOL"), "ls") != 0]);
}
void ok_buffer_reused(void) {
  char line[80];
  fgets(line, sizeof line, stdin);
  puts(line);
  snprintf(line, sizeof line, "kill %d", getpid());
  system(line);
}
void bad_taint_thread(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, run_worker, getenv("JOB"));
  pthread_join(thread, NULL);
}
void ok_harmless_thread(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, print_worker, getenv("JOB"));
  pthread_join(thread, NULL);
}
void bad_taint_configured_earlier(void) { system(editor); }
void bad_use_after_free_next_of_freed(struct item *list) {
  for (struct item *item = list; item; item = item->next) item_free(item);
}
void ok_list_drained(void) {
  struct item *head = NULL, *item;
  push(&head, item_new("a"));
  push(&head, item_new("b"));
  while ((item = pop(&head))) item_free(item);
}
void bad_use_after_free_label(void) {
  struct item *item = item_new("a");
  const char *label = item->label;
  item_free(item);
  puts(label);
}
void bad_use_after_free_cursor(void) {
  struct text text = {0};
  append(&text, "ab");
  char *cursor = text.data + 1;
  append(&text, "cd");
  putchar(*cursor);
  free(text.data);
}
void bad_use_after_free_in_comparison(int *numbers) {
  order = must(calloc(9, 1));
  free(order);
  qsort(numbers, 9, sizeof *numbers, by_order);
}
void ok_freed_after_sort(int *numbers) {
  order = must(calloc(9, 1));
  qsort(numbers, 9, sizeof *numbers, by_order);
  clear(&order);
}
void bad_double_free_shallow_copy(void) {
  struct text first = {must(strdup("a")), 1}, second = first;
  free(first.data);
  free(second.data);
}
void ok_cleared_twice(void) {
  char *name = strdup("a");
  clear(&name);
  clear(&name);
}
void bad_double_free_at_label(void) {
  char *name = must(malloc(8));
  if (access("x", R_OK)) { free(name); goto done; }
  puts("fine");
done:
  free(name);
}
void bad_double_free_with_thread(void) {
  pthread_t thread;
  char *block = must(malloc(8));
  pthread_create(&thread, NULL, free_worker, block);
  pthread_join(thread, NULL);
  free(block);
}
void ok_freed_if_thread_fails(void) {
  pthread_t thread;
  char *block = must(malloc(8));
  if (pthread_create(&thread, NULL, free_worker, block)) free(block);
}
void bad_double_free_stale_cache(void) {
  cache = must(malloc(8));
  for (int turn = 0; turn < 2; turn++) free(cache);
}
void bad_leak_label_forgotten(void) { free(item_new("a")); }
void bad_leak_out_parameter(void) {
  char *block;
  if (load(&block) != FINE) return;
  if (block[0] == '#') return;
  free(block);
}
void ok_out_parameter(void) {
  char *block;
  switch (load(&block)) {
  case FINE: free(block); break;
  case BROKEN: puts("broken");
  }
}
void bad_leak_failed_growth(void) {
  char *block = must(malloc(8));
  if (!(block = realloc(block, 16))) return;
  free(block);
}
void bad_leak_second_allocation_fails(void) {
  char *a = malloc(8), *b = malloc(8);
  if (!a || !b) return;
  free(a);
  free(b);
}
void ok_small_buffer(size_t size) {
  char small[32], *block = size > sizeof small ? malloc(size) : small;
  if (!block) return;
  memset(block, 0, size);
  if (block != small) free(block);
}
void ok_cleanup_attribute(void) {
  __attribute__((cleanup(clear))) char *name = strdup("a");
  if (rand()) return;
  puts(name);
}
void ok_swapped(void) {
  char *front = must(malloc(8)), *back = must(malloc(8));
  for (int turn = 0; turn < 5; turn++) { char *spare = front; front = back; back = spare; }
  free(front);
  free(back);
}
void bad_leak_on_continue(int count) {
  while (count--) {
    char *name = must(strdup("a"));
    if (count % 2) continue;
    free(name);
  }
}
void bad_file_owned_stream(void) {
  struct logger logger = {must(fopen("log", "a")), true};
  logger_close(&logger);
  fprintf(logger.stream, "bye\n");
}
void ok_borrowed_stream(void) {
  struct logger logger = {must(fopen("log", "a")), false};
  logger_close(&logger);
  fclose(logger.stream);
}
void bad_file_pipe_end(void) {
  int ends[2];
  if (pipe(ends)) return;
  close(ends[1]);
  write(ends[1], "x", 1);
}
void ok_other_pipe_end(void) {
  int ends[2];
  if (pipe(ends)) return;
  close(ends[0]);
  write(ends[1], "x", 1);
  close(ends[1]);
}
void ok_descriptor_marked_closed(void) {
  int file = open("x", O_RDONLY);
  if (file >= 0 && rand()) { close(file); file = -1; }
  if (file != -1) close(file);
}
void bad_file_descriptor_of_stream(void) {
  int file = open("x", O_RDONLY);
  FILE *stream = must(fdopen(file, "r"));
  fclose(stream);
  close(file);
}
void bad_lock_in_accessor(struct queue *queue) {
  pthread_mutex_lock(&queue->guard);
  if (size_of(queue)) queue->count--;
  pthread_mutex_unlock(&queue->guard);
}
void ok_two_queues(struct queue *from, struct queue *to) {
  pthread_mutex_lock(&from->guard);
  from->count = size_of(to);
  pthread_mutex_unlock(&from->guard);
}
void bad_lock_kept_on_continue(void) {
  for (int turn = 0; turn < 9; turn++) {
    pthread_mutex_lock(&shared.guard);
    if (!shared.head) continue;
    pthread_mutex_unlock(&shared.guard);
  }
}
void bad_lock_after_failed_try(void) {
  if (pthread_mutex_trylock(&shared.guard) == 0) shared.count++;
  pthread_mutex_unlock(&shared.guard);
}
void ok_try_then_wait(void) {
  if (pthread_mutex_trylock(&shared.guard) != 0) pthread_mutex_lock(&shared.guard);
  pthread_mutex_unlock(&shared.guard);
}
void bad_lock_in_comparison(int *numbers) {
  pthread_mutex_lock(&shared.guard);
  qsort(numbers, 9, sizeof *numbers, by_count);
  pthread_mutex_unlock(&shared.guard);
}
void ok_thread_started_under_lock(void) {
  pthread_t thread;
  pthread_mutex_lock(&shared.guard);
  pthread_create(&thread, NULL, count_worker, &shared);
  pthread_mutex_unlock(&shared.guard);
}
void bad_taint_sorted_entry(void) {
  char *entries[] = {"ls", "date", getenv("JOB")};
  qsort(entries, 3, sizeof *entries, run_entries);
}
void bad_taint_spawned(void) { spawn(run_worker, getenv("JOB")); }
void ok_other_worker_spawned(void) { spawn(print_worker, getenv("JOB")); }
void bad_use_after_free_in_thread(char *block) {
  free(block);
  spawn(use_worker, block);
}
void ok_threads_in_a_loop(void) {
  for (int turn = 0; turn < 4; turn++) spawn(free_worker, must(malloc(8)));
}
void bad_taint_later_word(void) {
  strtok(getenv("LINE"), " ");
  for (char *word; (word = strtok(NULL, " "));) system(word);
}
void ok_words_of_another_line(void) {
  char fixed[] = "ls date", *rest;
  puts(strtok(getenv("LINE"), " "));
  system(strtok(fixed, " "));
  system(strtok(NULL, " "));
  puts(strtok_r(getenv("LINE"), " ", &rest));
  system(strtok_r(fixed, " ", &rest));
  system(strtok_r(NULL, " ", &rest));
}
void ok_configuration_replaced(void) {
  strcpy(editor, "vi");
  system(editor);
}
void ok_descriptor_closed_if_no_stream(int file) {
  FILE *stream = fdopen(file, "r");
  if (stream) fclose(stream);
  else close(file);
}
void ok_optional_status(char *block) {
  int error;
  finish(&error, block);
  if (error) free(block);
}
void bad_double_free_optional_status(char *block) {
  int error;
  finish(&error, block);
  if (!error) free(block);
}
