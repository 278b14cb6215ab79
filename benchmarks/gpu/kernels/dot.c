/* A reduction across teams. */
double dot(int n, const double *x, const double *y) {
  double sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) map(to : x[0:n], y[0:n])
  for (int i = 0; i < n; ++i)
    sum += x[i] * y[i];
  return sum;
}
