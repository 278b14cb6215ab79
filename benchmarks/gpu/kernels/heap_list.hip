// Each thread builds a list with malloc, sums it and frees it.
#include "device.h"

struct Node { Node *next; int value; };

extern "C" __global__ void heap_list(const int *lengths, int *sums) {
  Node *list = nullptr;
  for (int i = 0; i < lengths[thread()]; i++) {
    Node *node = (Node *)malloc(sizeof(Node));
    if (!node) break;
    *node = {list, i};
    list = node;
  }
  int sum = 0;
  while (Node *node = list) {
    sum += node->value;
    list = node->next;
    free(node);
  }
  sums[thread()] = sum;
}
