#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern char **environ;
static int flag;
static const struct option longs[] = {
    {"all", no_argument, 0, 'a'},        {"also", no_argument, &flag, 7},
    {"size", required_argument, 0, 's'}, {"sized", optional_argument, 0, 300},
    {0},
};

static void parse(const char *template, const char *line) {
  char *words[20] = {"tool"}, *copy = strdup(line);
  int count = 1, row = -1;
  for (char *word = strtok(copy, " "); word; word = strtok(0, " "))
    words[count++] = word;
  optind = 0;
  for (int option = 0; option != -1;) {
    option = strstr(line, "--a") || strstr(line, "--s")
                 ? getopt_long(count, words, template, longs, &row)
                 : getopt(count, words, template);
    int is_refused = option == '?' || option == ':';
    printf("%d %d %s %d %d %d; ", option, optind, optarg ? optarg : "-", is_refused ? optopt : 0,
           row, flag);
  }
  for (int i = 0; i < count; i++)
    printf("%s ", words[i]);
  puts("");
  free(copy);
}

static void show_environment(void) {
  for (char **entry = environ; *entry; entry++)
    if (!strncmp(*entry, "SHOWN=", 6))
      puts(*entry);
}

int main(void) {
  printf("%ld\n", pathconf("/", _PC_PATH_MAX));
  show_environment();
  setenv("SHOWN", "1", 1), show_environment();
  setenv("SHOWN", "2", 1), show_environment();
  unsetenv("SHOWN"), show_environment();
  const char *templates[] = {"abs:o::", "+abs:", "-abs:", ":as:"};
  const char *lines[] = {
      "", "x -ab y - -s 1 z -s2 -o -o3 w", "-a x -- -b y", "-- -a", "-qa -: -as",
      "x --all --als --al --size=1 y --size 2 --sized --sized=3 --all=1 --no=1 --size",
  };
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 6; j++)
      parse(templates[i], lines[j]);
}
