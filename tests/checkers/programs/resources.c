/* Each bad_RULE_* has a finding of that rule, and no ok_* has any. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct log {
  int level;
  FILE *file;
};
struct account {
  pthread_mutex_t reading, writing;
  int is_shared;
};
static FILE *journal;
static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static int is_threaded;

static int open_log(struct log *log) { return (log->file = fopen("log", "w")) != NULL; }
static void close_log(struct log *log) { fclose(log->file); }
static void shut_down(struct log *log) { close_log(log); }
static void close_once(struct log *log) {
  if (log->file)
    fclose(log->file);
  log->file = NULL;
}
static void write_log(struct log log) { fprintf(log.file, "%d\n", log.level); }
static void end_journal(void) { fclose(journal); }
static void finish_with(int (*finish)(FILE *), FILE *file) { finish(file); }
static void enter(struct account *account) { pthread_mutex_lock(&account->writing); }
static void leave(struct account *account) { pthread_mutex_unlock(&account->writing); }
static void update(struct account *account) {
  enter(account);
  puts("x");
  leave(account);
}
static void enter_if_threaded(void) {
  if (is_threaded)
    pthread_mutex_lock(&first);
}
static void leave_if_threaded(void) {
  if (is_threaded)
    pthread_mutex_unlock(&first);
}
static void under_first(void (*action)(void)) {
  pthread_mutex_lock(&first);
  action();
  pthread_mutex_unlock(&first);
}
static void touch_first(void) { pthread_mutex_lock(&first), pthread_mutex_unlock(&first); }
static void touch_second(void) { pthread_mutex_lock(&second), pthread_mutex_unlock(&second); }
void set_threaded(int value) { is_threaded = value; }

void bad_file_closed_twice_by_wrappers(void) {
  struct log log;
  if (!open_log(&log))
    return;
  close_log(&log);
  shut_down(&log);
}
void ok_closed_once(void) {
  struct log log;
  open_log(&log);
  close_once(&log);
  close_once(&log);
}
void bad_file_struct_by_value(void) {
  struct log log = {1, tmpfile()};
  shut_down(&log);
  write_log(log);
}
void ok_opened_again(void) {
  struct log log = {1, tmpfile()};
  shut_down(&log);
  if (open_log(&log)) {
    write_log(log);
    shut_down(&log);
  }
}
void bad_file_global(void) {
  journal = fopen("journal", "a");
  end_journal();
  fflush(journal);
}
void bad_file_closed_in_loop(FILE *file) {
  char line[9];
  while (fgets(line, sizeof line, file))
    if (line[0] == '#')
      fclose(file);
}
void ok_one_file_in_each_turn(char **names) {
  for (; *names; names++) {
    FILE *file = fopen(*names, "r");
    if (file == NULL)
      continue;
    fgetc(file);
    fclose(file);
  }
}
void bad_file_goto(void) {
  FILE *file = tmpfile();
  if (fputs("x", file) < 0) {
    fclose(file);
    goto done;
  }
  puts("x");
done:
  fclose(file);
}
void bad_file_callback(FILE *file) {
  finish_with(fclose, file);
  rewind(file);
}
void ok_callback_flushes(FILE *file) {
  finish_with(fflush, file);
  fclose(file);
}
void bad_file_descriptor(void) {
  int descriptor = open("log", O_WRONLY);
  if (descriptor < 0)
    return;
  close(descriptor);
  write(descriptor, "x", 1);
}
void ok_descriptor_marked_closed(void) {
  int descriptor = open("log", O_WRONLY);
  if (rand()) {
    close(descriptor);
    descriptor = -1;
  }
  if (descriptor >= 0)
    close(descriptor);
}
void bad_lock_in_field_taken_by_callee(struct account *account) {
  enter(account);
  update(account);
  leave(account);
}
void ok_two_locks_in_one_struct(struct account *account) {
  pthread_mutex_lock(&account->reading);
  update(account);
  pthread_mutex_unlock(&account->reading);
}
void ok_two_accounts(struct account *from, struct account *to) {
  enter(from);
  update(to);
  leave(from);
}
void bad_lock_released_twice(struct account *account) {
  update(account);
  leave(account);
}
void bad_lock_never_taken(void) {
  if (rand())
    pthread_mutex_lock(&second);
  pthread_mutex_unlock(&second);
}
void bad_lock_fresh_and_released(void) {
  pthread_mutex_t mutex;
  pthread_mutex_init(&mutex, NULL);
  pthread_mutex_unlock(&mutex);
}
void bad_lock_kept_by_continue(void) {
  for (int i = 0; i < 9; i++) {
    pthread_mutex_lock(&first);
    if (rand())
      continue;
    pthread_mutex_unlock(&first);
  }
}
void ok_lock_in_each_turn(void) {
  while (rand()) {
    pthread_mutex_lock(&first);
    if (rand()) {
      pthread_mutex_unlock(&first);
      break;
    }
    pthread_mutex_unlock(&first);
  }
}
void ok_try_lock(void) {
  if (pthread_mutex_trylock(&first) != 0)
    pthread_mutex_lock(&first);
  pthread_mutex_unlock(&first);
}
void bad_lock_try_ignored(void) {
  if (pthread_mutex_trylock(&first))
    puts("busy");
  pthread_mutex_unlock(&first);
}
void ok_result_of_lock_tested(void) {
  if (pthread_mutex_lock(&first))
    return;
  pthread_mutex_unlock(&first);
}
void ok_condition_in_field(struct account *account) {
  if (account->is_shared)
    enter(account);
  puts("x");
  if (account->is_shared)
    leave(account);
  update(account);
}
void ok_condition_in_global(void) {
  enter_if_threaded();
  puts("x");
  leave_if_threaded();
  touch_first();
}
void ok_condition_in_bits(unsigned flags) {
  if (flags & 4)
    pthread_mutex_lock(&first);
  puts("x");
  if (flags & 4)
    pthread_mutex_unlock(&first);
}
void bad_lock_callback(void) { under_first(touch_first); }
void ok_callback_takes_another(void) { under_first(touch_second); }
