unsigned kernel(int n, int m, unsigned *a, unsigned *b, unsigned *c) {
  unsigned sum = 0;
  for (int i = 0; i < n; i++) sum += a[i];
  return sum;
}
