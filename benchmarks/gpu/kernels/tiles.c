/* Two regions that share a tile, which clang puts on the runtime's heap. */
enum { TILE = 128 };

void smooth(int tiles, const float *in, float *out) {
#pragma omp target teams distribute map(to : in[0:tiles * TILE + 2]) map(from : out[0:tiles * TILE])
  for (int t = 0; t < tiles; ++t) {
    float tile[TILE + 2];
#pragma omp parallel for
    for (int i = 0; i < TILE + 2; ++i)
      tile[i] = in[t * TILE + i];
#pragma omp parallel for
    for (int i = 0; i < TILE; ++i)
      out[t * TILE + i] = (tile[i] + tile[i + 1] + tile[i + 2]) / 3;
  }
}
