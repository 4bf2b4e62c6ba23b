int kernel(const int *restrict v) {
  int best = 0, top = v[0];
  for (int i = 1; i < N * N; i++)
    if (v[i] > top) { top = v[i]; best = i; }
  return best;
}
