unsigned kernel(int n, int m, unsigned a[8][8], unsigned *b, float c[8][8]) {
  unsigned one = 1, d[64]; float half = 0.5f;
  for (int k = 0; k < 64; k++) d[k] = 1;
  for (long v1 = m; v1 < m; v1 += 3) {
    unsigned v2 = b[3];
    d[v1 * -1 + m * -1 + n * -1 + 28] = v2;
  }
  return one;
}
