/* Counts the words on standard input, and names the commonest. */
#include "words.h"

struct summary {
  unsigned words, distinct;
  const struct entry *commonest;
};

static void summarise(struct entry *entry, void *state) {
  struct summary *summary = state;
  summary->words += entry->count;
  summary->distinct += 1;
  if (!summary->commonest || entry->count > summary->commonest->count)
    summary->commonest = entry;
}

int main(void) {
  struct table table = {0};
  char word[LONGEST + 1];
  while (read_word(stdin, word))
    table_add(&table, word);

  struct summary summary = {0};
  table_visit(&table, summarise, &summary);
  printf("%u words, %u distinct\n", summary.words, summary.distinct);
  if (summary.commonest)
    printf("'%s' %u times\n", summary.commonest->word, summary.commonest->count);
  table_clear(&table);
}
