/* The horizontal gradient, clamped to a byte. */
void kernel(const unsigned char in[restrict][N + 2], unsigned char out[restrict][N]) {
  for (int y = 0; y < N; y++)
    for (int x = 0; x < N; x++) {
      int g = in[y][x + 2] + 2 * in[y + 1][x + 2] + in[y + 2][x + 2]
            - in[y][x] - 2 * in[y + 1][x] - in[y + 2][x];
      out[y][x] = g < 0 ? 0 : g > 255 ? 255 : g;
    }
}
