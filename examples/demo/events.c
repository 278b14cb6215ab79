// Handlers in a list on the heap. README.md beside it has the command that compiles it.
#include <stdio.h>
#include <stdlib.h>

struct listener {
  void (*on_event)(int);
  void (*on_close)(void);
  struct listener *next;
};

struct listener *listeners;

static void log_event(int code) { printf("event %d\n", code); }
static void beep(int code) { putchar('\a'); }
static void flush_log(void) { fflush(stdout); }

void subscribe(void (*handler)(int)) {
  struct listener *added = malloc(sizeof *added);
  added->on_event = handler;
  added->on_close = flush_log;
  added->next = listeners;
  listeners = added;
}

void publish(int code) {
  for (struct listener *each = listeners; each; each = each->next)
    each->on_event(code);
}

static int ascending(const void *a, const void *b) { return *(int *)a - *(int *)b; }

int main(int argc, char **argv) {
  int codes[2];
  codes[0] = argc;
  codes[1] = 0;
  subscribe(log_event);
  subscribe(beep);
  qsort(codes, 2, sizeof *codes, ascending);
  publish(codes[0]);
  listeners->on_close();
}
