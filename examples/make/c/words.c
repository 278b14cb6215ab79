#include "words.h"

#include <ctype.h>

size_t read_word(FILE *input, char *word) {
  size_t length = 0;
  for (int next; (next = fgetc(input)) != EOF;) {
    if (!isalpha(next) && length)
      break;
    if (isalpha(next) && length < LONGEST)
      word[length++] = tolower(next);
  }
  word[length] = 0;
  return length;
}

unsigned hash_word(const char *word) {
  return *word ? 31 * hash_word(word + 1) + (unsigned char)*word : 0;
}
