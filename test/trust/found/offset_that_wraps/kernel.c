unsigned kernel(int n, int m, signed char *a, signed char *b, int *c) {
  unsigned s = 1, t = m; float f = 1.5f;
  if ((int)__builtin_rotateleft32((unsigned)a[0], 2u) > (int)(unsigned)b[8]) {
    #pragma clang loop unroll_count(4)
    for (int i0 = 13; i0 >= (int)0; i0 -= 1) {
      for (unsigned char i1 = 0; i1 < 5; i1 += 2) {
        c[i1 * 2 + i0 * 2 + m + 0] = (unsigned long)c[i1 * 2 + i0 * 2 + m + 0] + (s * (3u * s));
      }
    }
  }
end:
  return s + 3 * t + (f > 2);
}
