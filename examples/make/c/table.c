#include "words.h"

#include <stdlib.h>
#include <string.h>

#define BUCKETS(table) (sizeof(table)->buckets / sizeof *(table)->buckets)

static struct entry **find(struct table *table, const char *word) {
  struct entry **link = &table->buckets[hash_word(word) % BUCKETS(table)];
  while (*link && strcmp((*link)->word, word))
    link = &(*link)->next;
  return link;
}

void table_add(struct table *table, const char *word) {
  struct entry **link = find(table, word);
  if (!*link) {
    if (!(*link = calloc(1, sizeof **link)))
      abort();
    strcpy((*link)->word, word);
  }
  ++(*link)->count;
}

void table_visit(struct table *table, void (*visit)(struct entry *, void *), void *state) {
  for (size_t index = 0; index < BUCKETS(table); ++index)
    for (struct entry *entry = table->buckets[index], *next; entry; entry = next) {
      next = entry->next;
      visit(entry, state);
    }
}

static void release(struct entry *entry, void *state) { free(entry); }

void table_clear(struct table *table) {
  table_visit(table, release, NULL);
  memset(table, 0, sizeof *table);
}
