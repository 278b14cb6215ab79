/* Sequential code between two parallel regions: clang makes this a generic-mode kernel. */
void sums(int *out) {
#pragma omp target teams num_teams(1) thread_limit(32) map(tofrom : out[0:65])
  {
#pragma omp parallel for
    for (int i = 0; i < 64; ++i)
      out[i] = i * i;
    for (int i = 0; i < 64; ++i)
      out[64] += out[i];
#pragma omp parallel for
    for (int i = 0; i < 64; ++i)
      out[i] = out[64] - out[i];
  }
}
