/* A call through a pointer keeps the kernel generic, so it gets a worker loop. */
void relax(int steps, int n, float *x, float (*const *step_size)(int)) {
#pragma omp target map(tofrom : x[0:n]) is_device_ptr(step_size)
  for (int step = 0; step < steps; ++step) {
    float size = (*step_size)(step);
#pragma omp parallel for
    for (int i = 0; i < n; ++i)
      x[i] -= size * x[i];
  }
}
