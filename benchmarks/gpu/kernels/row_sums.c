/* A generic kernel with a reduction in each team, and a store that needs a guard. */
void row_sums(int rows, int columns, const float *matrix, float *sums) {
#pragma omp target teams distribute map(to : matrix[0:rows * columns]) map(from : sums[0:rows])
  for (int row = 0; row < rows; ++row) {
    float sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int column = 0; column < columns; ++column)
      sum += matrix[row * columns + column];
    sums[row] = sum;
  }
}
