/* y = A^T (A x) */
void kernel(const float a[restrict][N], const float *restrict x, float *restrict y) {
  for (int i = 0; i < N; i++) {
    float dot = 0;
    for (int j = 0; j < N; j++) dot += a[i][j] * x[j];
    for (int j = 0; j < N; j++) y[j] += a[i][j] * dot;
  }
}
