unsigned kernel(int n, int m, int *restrict a, int *restrict b, double *restrict c) {
  unsigned s = 1, t = m; float f = 1.5f;
  for (long i0 = 0; i0 < n; i0 += 3) {
    b[i0 * -1 + 7] = (unsigned long)b[i0 * -1 + 7] + (unsigned)i0;
    #pragma clang loop unroll_count(2)
    for (int i1 = 0; i1 < i0 && (s & 15) != 3; i1++, t += m) {
      for (long i2 = 0; i2 < i0; i2 += 1) {
        f += (- -3.0f);
        if (m <= 0) break;
      }
      c[i1 * 2 + i0 * 3 + 3] = (((float)b[i1 * 3 + i0 * -1 + n * -1 + 15] + (float)b[i1 + i0 * 3 + 0]) * (float)b[2u & 63]);
    }
  }
end:
  return s + 3 * t + (f > 2);
}
