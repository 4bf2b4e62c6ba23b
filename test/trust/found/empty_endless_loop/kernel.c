static unsigned whole(double x) { return x > -1e6 && x < 1e6 ? (int)x : 0; }
unsigned kernel(int n, int m, double *restrict a, double *restrict b, int *restrict c) {
  unsigned s = 1, t = m; float f = 1.5f;
  for (int i0 = m; i0 > 0; i0--) {
    for (int i1 = i0; i1 < i0; i1 += 1) {
      for (unsigned i2 = n; i2 > 0; i2--) {
        a[i1 + i0 + 3] = __builtin_fabsf((float)a[(int)i2 + i0 * 2 + 2]);
      }
      for (int i3 = 0; i3 <= n; i3 += 3) {
        a[i1 + i0 * 2 + 1] = f;
      }
    }
  }
  for (unsigned char i4 = m; i4 < m; i4 += 1) {
    s += (unsigned)c[i4 + 0];
  }
  for (int i5 = 0, ei5 = c[i5] > 0 ? n : 0; i5 < ei5; i5++) {
    if ((int)((unsigned)c[i5 + 2] + whole(a[i5 + 8])) <= (int)(unsigned)m) {
      c[i5 * 2 + 1] = (unsigned long)c[i5 * 2 + 1] + ((2u - (unsigned)c[3]) & s);
    } else {
      __builtin_memset(a + 1, 1, m * 2 * sizeof *a);
    }
  }
end:
  return s + 3 * t + (f > 2);
}
