void kernel(const int in[restrict][N], int out[restrict][N]) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) out[j][i] = in[i][j];
}
