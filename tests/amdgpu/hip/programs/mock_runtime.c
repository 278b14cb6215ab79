// A HIP runtime that prints each launch. It counts the pushes on stderr.
// $ARGS gives each kernel's argument sizes, as in "k=4,*8"; a star follows a pointer.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct { unsigned x, y, z; } dim3;
static struct { dim3 grid, block; size_t shared; void *stream; } stack[256];
static struct { const void *handle; const char *name; } kernels[64];
static int height, registered;

void **__hipRegisterFatBinary(void *binary) { return binary; }
void __hipUnregisterFatBinary(void **binary) {}
int __hipRegisterFunction(void **binary, const void *handle, const char *name) {
  kernels[registered].handle = handle;
  kernels[registered++].name = name;
  return 0;
}

int __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared, void *stream) {
  fputs("push\n", stderr);
  stack[height++] = (__typeof__(*stack)){grid, block, shared, stream};
  return 0;
}

int __hipPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, void **stream) {
  if (!height--) abort();
  *grid = stack[height].grid, *block = stack[height].block;
  *shared = stack[height].shared, *stream = stack[height].stream;
  return 0;
}

static char *sizes_of(const char *name) {
  for (char *word = strtok(strdup(getenv("ARGS")), " "); word; word = strtok(NULL, " ")) {
    char *sizes = strchr(word, '=');
    *sizes = 0;
    if (strstr(name, word)) return sizes + 1;
  }
  abort();
}

int hipLaunchKernel(const void *handle, dim3 grid, dim3 block, void **args, size_t shared,
                    void *stream) {
  int index = 0;
  while (kernels[index].handle != handle)
    if (++index == registered) abort();
  printf("launch %s <<<(%u,%u,%u), (%u,%u,%u), %zu, %p>>>", kernels[index].name, grid.x, grid.y,
         grid.z, block.x, block.y, block.z, shared, stream);
  for (char *next = sizes_of(kernels[index].name); *next; next += *next == ',', ++args) {
    int is_pointer = *next == '*';
    unsigned char *bytes = is_pointer ? *(void **)*args : *args;
    long size = strtol(next + is_pointer, &next, 10);
    putchar(' ');
    for (long i = 0; i < size; ++i) printf("%02x", bytes[i]);
    // The slots are the launch's to overwrite, so a caller's own object must not be one.
    if (!is_pointer) memset(bytes, 0xee, size);
  }
  putchar('\n');
  return 0;
}

int hipLaunchKernel_spt(const void *handle, dim3 grid, dim3 block, void **args, size_t shared,
                        void *stream) {
  printf("per thread: ");
  return hipLaunchKernel(handle, grid, block, args, shared, stream);
}
