#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static void on_signal(int number) { printf("signal %d\n", number); }
static void at_end(void) { puts("at exit"); }
static void first_time(void) { puts("once"); }

struct __attribute__((aligned(32))) wide {
  long parts[4];
};
static void *landing[5];

__attribute__((noinline)) static void print_and_jump(int count, ...) {
  __builtin_va_list rest;
  __builtin_va_start(rest, count);
  printf("%Lg ", __builtin_va_arg(rest, long double));
  printf("%ld\n", __builtin_va_arg(rest, struct wide).parts[3]);
  __builtin_longjmp(landing, 1);
}

int main(void) {
  if (!__builtin_setjmp(landing))
    print_and_jump(2, 1.5L, (struct wide){1, 2, 3, 4});

  char line[64];
  int number;
  scanf("%d", &number), ungetc('>', stdin);
  FILE *file = fopen("notes", "w+");
  for (size_t size; (size = fread(line, 1, 5, stdin));)
    fwrite(line, 1, size, file);
  fprintf(file, "%d", number), printf("%ld %d %d\n", ftell(file), feof(stdin), getchar());
  fseek(file, 2, SEEK_SET), fputc('#', file), rewind(file);
  while (fgets(line, 8, file))
    printf("[%s]", line);
  fclose(file), rename("notes", "moved");
  file = fopen("notes", "r"), printf("%d %d\n", !file, errno), perror("notes");

  struct stat status;
  int descriptor = open("moved", O_RDWR | O_APPEND);
  write(descriptor, "end", 3), lseek(descriptor, -5, SEEK_END), fstat(descriptor, &status);
  number = read(descriptor, line, sizeof line);
  printf("%.*s %ld %d %d\n", number, line, (long)status.st_size, close(descriptor), close(99));
  printf("%d %d\n", remove("moved"), access("moved", R_OK));

  time_t start = time(0), moment = 951782400;
  struct tm date = *gmtime(&moment);
  strftime(line, sizeof line, "%a %d %b %Y %H:%M %j", &date), date.tm_mday += 400;
  printf("%s %ld %d\n", line, (long)timegm(&date), time(0) >= start && clock() >= 0);

  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_mutex_lock(&mutex), printf("%d ", pthread_mutex_trylock(&mutex));
  pthread_mutex_unlock(&mutex), printf("%d\n", pthread_mutex_trylock(&mutex));
  pthread_once(&once, first_time), pthread_once(&once, first_time);

  setenv("COLOUR", "red", 1), printf("%s %d\n", getenv("COLOUR"), !getenv("NOT_SET_ANYWHERE"));
  signal(SIGUSR1, on_signal), raise(SIGUSR1), atexit(at_end);
  exit(3);
}
