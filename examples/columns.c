// Each output is the sum of four values that lie on one bank.
void kernel(const int in[restrict][256], int *restrict out) {
  for (int i = 0; i < 32; i++)
    out[i] = in[0][8 * i] + in[1][8 * i] + in[2][8 * i] + in[3][8 * i];
}
