/* A symmetric rank-k update of the lower triangle. */
void kernel(const float a[restrict][N], float c[restrict][N]) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j <= i; j++)
      for (int k = 0; k < N; k++) c[i][j] += a[i][k] * a[j][k];
}
