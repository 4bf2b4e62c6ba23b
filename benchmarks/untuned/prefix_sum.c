void kernel(const int *restrict in, int *restrict out) {
  int sum = 0;
  for (int i = 0; i < N * N; i++) out[i] = sum += in[i];
}
