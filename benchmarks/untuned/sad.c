/* The sum of absolute differences of two blocks of pixels. */
int kernel(const unsigned char a[restrict][N], const unsigned char b[restrict][N]) {
  int sum = 0;
  for (int y = 0; y < N; y++)
    for (int x = 0; x < N; x++) sum += __builtin_abs(a[y][x] - b[y][x]);
  return sum;
}
