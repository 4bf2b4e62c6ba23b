#include <assert.h>
unsigned kernel(int n, int m, unsigned a[8][8], unsigned *b, float c[8][8]) {
  unsigned one = 1, d[64]; float half = 0.5f;
  for (int k = 0; k < 64; k++) d[k] = k;
      unsigned v1_r = ({ unsigned p[2] = {one, one}, q[2] = {one, one}; for (long k = 0; k < n; k++) { unsigned z[2] = {p[0] * q[1] + 1, p[1] * q[0] + 1}; q[0] = p[0]; q[1] = p[1]; p[0] = z[0]; p[1] = z[1]; } p[1] + q[0]; });
      d[0] = v1_r;
  return v1_r;
}
