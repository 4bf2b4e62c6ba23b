unsigned kernel(int n, int m, unsigned *restrict a, unsigned *restrict b, short *restrict c) {
  unsigned s = 1, t = m; float f = 1.5f;
  for (unsigned char i0 = m; i0 < m; i0 += 1) {
    for (short i1 = 1; i1 < n; i1 += 1) {
      b[i0 * 3 + 8] = (unsigned)a[i1 * 8 + 3];
    }
  }
  { int i2 = 0; do {
    for (typeof(a) pi3 = a + i2; pi3 < a + m; pi3 += 1) { int i3 = pi3 - a; t += *pi3 > 0;
      s -= (t * (unsigned)n);
    }
  } while (++i2 < n); } t++;
end:
  return s + 3 * t + (f > 2);
}
