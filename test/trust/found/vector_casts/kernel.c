unsigned kernel(int n, int m, long *restrict a, long *restrict b, signed char *restrict c) {
  unsigned s = 1, t = m; float f = 1.5f;
  { int i0 = 1; do {
  } while (++i0 < n); } t++;
  switch (t & 7) {
  case 0:
    for (int i1 = 0; i1 < 8; i1 += 1) {
      a[i1 * -1 + 16] = (((unsigned)m & (unsigned)i1) >> (s & 31));
    }
    break;
  case 1: case 5:
    break;
  default:
    break;
  }
end:
  return s + 3 * t + (f > 2);
}
