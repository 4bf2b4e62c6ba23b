/* A filter of 16 taps over a whole signal. */
void kernel(const float *restrict x, const float *restrict taps, float *restrict y) {
  for (int i = 0; i < N * N; i++) {
    float sum = 0;
    for (int t = 0; t < 16; t++) sum += taps[t] * x[i + t];
    y[i] = sum;
  }
}
