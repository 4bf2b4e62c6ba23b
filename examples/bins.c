void bins(int n, const int *samples, int *counts) {
  for (int i = 0; i < n; i++) counts[samples[i] / 16]++;
}
