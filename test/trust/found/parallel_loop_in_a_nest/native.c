unsigned kernel(int n, int m, unsigned *a, unsigned *b, unsigned *c) {
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < m; j++) a[j]++;
  return 1;
}
