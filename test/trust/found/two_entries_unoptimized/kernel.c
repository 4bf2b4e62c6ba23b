static unsigned whole(double x) { return x > -1e6 && x < 1e6 ? (int)x : 0; }
unsigned kernel(int n, int m, float *restrict a, float *restrict b, unsigned char *restrict c) {
  unsigned s = 1, t = m; float f = 1.5f;
  if (f != (float)b[0]) {
    { int i0 = 0; if (t & 2) goto ini0; while (++i0 < 4) { t += c[i0] > 1; ini0:;
      for (int i1 = 0; i1 < m && (s & 15) != 3; i1++, t += m) {
        c[whole(b[i1 * 2 + n + 2]) & 15] = (unsigned)c[i0 + 1];
        b[i1 * 2 + i0 * 3 + 0] = (float)a[i1 * 3 + 0];
      }
    } }
  } else {
    for (int i2 = 0; i2 <= 2; i2 += 1) {
      a[whole(b[i2 + 1]) & 15] = 0.1f;
      if (((float)b[i2 + 8] <= 0.5f && (int)s <= (int)(unsigned)c[i2 + 3])) break;
    }
  }
end:
  return s + 3 * t + (f > 2);
}
