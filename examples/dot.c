int dot(const int *x, const int *y) {
  int sum = 0;
  for (int i = 0; i < 256; i++) sum += x[i] * y[i];
  return sum;
}
