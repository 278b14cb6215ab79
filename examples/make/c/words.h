#include <stddef.h>
#include <stdio.h>

enum { LONGEST = 31 };

struct entry {
  struct entry *next;
  unsigned count;
  char word[LONGEST + 1];
};

struct table {
  struct entry *buckets[64];
};

/* Reads the next run of letters, in lower case. Returns its length, or 0 at the end. */
size_t read_word(FILE *input, char *word);
unsigned hash_word(const char *word);

void table_add(struct table *table, const char *word);
void table_visit(struct table *table, void (*visit)(struct entry *, void *), void *state);
void table_clear(struct table *table);
