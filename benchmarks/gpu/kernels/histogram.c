/* One region with two loops and a barrier between them, atomics, and a thread count. */
void histogram(int n, const unsigned char *bytes, int *counts, int threads) {
#pragma omp target parallel num_threads(threads) map(to : bytes[0:n]) map(from : counts[0:256])
  {
#pragma omp for
    for (int i = 0; i < 256; ++i)
      counts[i] = 0;
#pragma omp for
    for (int i = 0; i < n; ++i)
#pragma omp atomic
      ++counts[bytes[i]];
  }
}
