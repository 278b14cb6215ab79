// Commands from the environment, and frames of several sizes. README.md has the compiler's command.
char *getenv(const char *);
int system(const char *);
char *strcpy(char *, const char *);

struct job { const char *user, *command; };
static const char *shell = "sh";

static const char *setting(const char *key, const char *fallback) {
  const char *value = getenv(key);
  return value ? value : fallback;
}

static void launch(const char *program) { system(program); }
void edit(void) { launch(setting("EDITOR", "vi")); }

static void run(struct job *job) { system(job->command); }
void report(int all) {
  struct job job = {getenv("USER"), all ? "ls -a" : "ls"};
  run(&job);
}

void choose_shell(void) { shell = getenv("SHELL") + 1; }
void open_shell(void) { system(shell); }

void page(void) {
  static char line[64];
  strcpy(line, getenv("PAGER"));
  system(line);
}

static int digit(int n) {
  volatile char digits[100] = {0};
  return digits[n & 63];
}

int format(int n) {
  volatile char text[1000];
  text[n & 511] = digit(n);
  return text[n & 511];
}

int walk(int n) { return n ? walk(n / 2) + format(n) : 0; }

int scratch(int n) {
  volatile char bytes[n];
  return bytes[0] = 1;
}
