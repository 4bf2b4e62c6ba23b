unsigned kernel(int n, int m, unsigned *a, unsigned *b, unsigned *c) {
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < m; j++)
      for (int k = 0; k < 7; k++) a[j] = (a[j] + 1) * (a[j] + 1);
  return 1;
}
