/* Rows of unequal length, shared out by a dynamic schedule. */
void multiply(int rows, const int *starts, const int *columns, const float *values, const float *x,
              float *y) {
#pragma omp target teams distribute parallel for schedule(dynamic, 4) \
    is_device_ptr(starts, columns, values, x, y)
  for (int row = 0; row < rows; ++row) {
    float sum = 0;
    for (int at = starts[row]; at < starts[row + 1]; ++at)
      sum += values[at] * x[columns[at]];
    y[row] = sum;
  }
}
