void histogram(const unsigned char *restrict pixels, int *restrict bins) {
  for (int i = 0; i < 1024; i++) bins[pixels[i] / 16]++;
}
