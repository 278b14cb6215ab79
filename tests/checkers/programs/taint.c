/* Each bad_RULE_* has a finding of that rule, and no ok_* has any. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *gets(char *);
struct pair {
  const char *first, *second;
};
struct request {
  char user[32], command[32];
  size_t size, limit;
};
struct large {
  const char *words[2], *tool;
  long padding[4];
};
struct node {
  struct node *next;
  const char *text;
};
struct handler {
  void (*handle)(const char *);
};
static const char *setting, *fallback;
static char saved[64], other[64], *cursor = other;

static void fetch(const char **into) { *into = getenv("X"); }
static void reset(const char **into) { *into = "ls"; }
static struct pair pair_of(const char *first, const char *second) {
  return (struct pair){first, second};
}
static void run_first(struct pair pair) { system(pair.first); }
static void run_tool(struct large large) { system(large.tool); }
static void configure(void) { setting = getenv("X"), fallback = "ls"; }
static void run_setting(void) { system(setting); }
static void execute(const char *text) { popen(text, "r"); }
static void show(const char *text) { puts(text); }
static void apply(void (*action)(const char *), const char *text) { action(text); }
static void dispatch(const struct handler *handler, const char *text) { handler->handle(text); }
static const struct handler handlers[] = {{show}, {execute}};
static const char *inner(const char *text) { return text + 1; }
static const char *outer(const char *text) { return inner(inner(text)); }
static const char *skip_blanks(const char *text) {
  return *text == ' ' ? skip_blanks(text + 1) : text;
}
static void copy_by_hand(char *to, const char *from) {
  while ((*to++ = *from++))
    ;
}
static void run_formatted(const char *format, ...) {
  char line[99];
  va_list rest;
  va_start(rest, format);
  vsnprintf(line, sizeof line, format, rest);
  va_end(rest);
  system(line);
}
static void run_if(int wanted, const char *text) {
  if (wanted)
    system(text);
}
static void copy_request(char *to, const struct request *request) {
  memcpy(to, request->user, request->size);
}
static void attach(struct pair *pair, const char *text) { pair->first = text, pair->second = "ls"; }
static void fill(const struct pair *pair) { gets((char *)pair->first); }
static char scratch[64], *target;
void aim(void) { target = scratch; }
static int is_small(size_t size) { return size < 32; }

void bad_taint_out_parameter(void) {
  const char *command = "ls";
  fetch(&command);
  system(command);
}
void ok_reset_by_callee(void) {
  const char *command;
  fetch(&command);
  reset(&command);
  system(command);
}
void bad_taint_struct_in_registers(void) { run_first(pair_of(getenv("X"), "ls")); }
void ok_other_half_of_struct(void) { run_first(pair_of("ls", getenv("X"))); }
void bad_taint_struct_in_memory(void) {
  struct large large = {{"a", "b"}, getenv("X")}, copy = large;
  run_tool(copy);
}
void ok_array_beside_the_field(void) {
  struct large large = {{"a", "b"}, "ls"};
  large.words[rand() % 2] = getenv("X");
  run_tool(large);
}
void bad_taint_global(void) {
  configure();
  run_setting();
}
void ok_other_global(void) {
  configure();
  system(fallback);
}
void ok_global_read_before(void) {
  setting = "ls";
  run_setting();
  configure();
}
void bad_taint_global_buffer(void) {
  fgets(saved, sizeof saved, stdin);
  printf(saved);
}
void bad_taint_global_by_another_name(void) {
  fgets(cursor, sizeof other, stdin);
  system(other);
}
void ok_printed_as_an_argument(void) { printf("%s\n", getenv("X")); }
void bad_taint_callback(void) { apply(execute, getenv("X")); }
void ok_harmless_callback(void) {
  apply(show, getenv("X"));
  apply(execute, "ls");
}
void bad_taint_table(void) { dispatch(&handlers[rand() % 2], getenv("X")); }
void ok_harmless_row_of_table(void) { dispatch(&handlers[0], getenv("X")); }
void bad_taint_wrappers(void) { system(outer(getenv("X"))); }
void ok_wrappers_on_a_constant(void) {
  puts(outer(getenv("X")));
  system(outer("  ls"));
}
void bad_taint_recursion(void) { system(skip_blanks(getenv("X"))); }
void bad_taint_copied_by_hand(void) {
  char line[99];
  copy_by_hand(line, getenv("X"));
  system(line);
}
void bad_taint_appended(void) {
  char line[99] = "ls ", word[9];
  scanf("%8s", word);
  strcat(line, word);
  strcat(line, " -l");
  system(line);
}
void ok_buffer_overwritten(void) {
  char line[99];
  fgets(line, sizeof line, stdin);
  strcpy(line, "ls");
  system(line);
}
void bad_taint_duplicated(void) {
  char *copy = strdup(getenv("X"));
  execlp(strtok(copy, " "), "x", NULL);
  free(copy);
}
void bad_taint_variadic(void) { run_formatted("ls %s", getenv("X")); }
void ok_variadic_constant(void) { run_formatted("ls %s", "-l"); }
void ok_input_formatted_as_number(void) {
  char line[99];
  sprintf(line, "sleep %d", atoi(getenv("X")));
  system(line);
}
void bad_taint_list(void) {
  struct node last = {NULL, getenv("X")}, first = {&last, "ls"};
  for (struct node *node = &first; node; node = node->next)
    system(node->text);
}
void bad_taint_next_turn(void) {
  const char *command = "ls";
  for (int i = 0; i < 2; i++) {
    system(command);
    command = getenv("X");
  }
}
void bad_taint_switch(void) {
  const char *command = "ls";
  switch (rand()) {
  case 1:
    command = "pwd";
    break;
  case 2:
    command = getenv("X");
  }
  system(command);
}
void ok_under_opposite_conditions(int mode) {
  const char *text = mode ? getenv("X") : "ls";
  if (!mode)
    system(text);
}
void bad_taint_flag_set(void) { run_if(1, getenv("X")); }
void ok_flag_clear(void) { run_if(0, getenv("X")); }
void ok_neighbouring_buffer(void) {
  struct request request;
  strcpy(request.command, "ls");
  fgets(request.user, sizeof request.user, stdin);
  system(request.command);
}
void ok_earlier_buffer(void) {
  struct request request;
  strcpy(request.user, "ls");
  strcpy(request.command, getenv("X"));
  execute(request.user);
}
void bad_taint_length_in_header(char *to) {
  struct request request;
  read(0, &request, sizeof request);
  copy_request(to, &request);
}
void ok_length_in_header_checked(char *to) {
  struct request request;
  read(0, &request, sizeof request);
  if (request.size <= sizeof request.user)
    copy_request(to, &request);
}
void bad_taint_length_computed(char *to) { strncpy(to, "text", atoi(getenv("X")) * 2 + 1); }
void ok_length_clamped(char *to, const char *from) {
  unsigned size = atoi(getenv("X"));
  if (size > 16)
    size = 16;
  memcpy(to, from, size);
}
void ok_length_checked_by_helper(char *to, const char *from) {
  size_t size = strtoul(getenv("X"), NULL, 10);
  if (is_small(size))
    memcpy(to, from, size);
}
void bad_taint_length_checked_from_below(char *to, const char *from) {
  int size = getchar();
  if (size > 0)
    memmove(to, from, size);
}
void ok_input_copied_with_fixed_length(char *to) { memcpy(to, getenv("X"), 4); }
void bad_taint_alias_made_by_callee(void) {
  char line[99];
  struct pair pair;
  attach(&pair, line);
  fill(&pair);
  system(line);
}
void ok_other_buffer_of_the_same_callee(void) {
  char line[99], fixed[] = "ls";
  struct pair one, another;
  attach(&one, line);
  attach(&another, fixed);
  fill(&one);
  system(another.first);
}
void bad_taint_alias_made_elsewhere(void) {
  read(0, scratch, 9);
  system(target);
}
