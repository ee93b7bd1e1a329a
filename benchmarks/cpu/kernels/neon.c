// Loops that the compiler turns into NEON: image arithmetic, a filter on samples and a matrix product.
#include "support.h"

enum { PIXELS = 1 << 14, SIDE = 64 };
uint8_t colours[3 * PIXELS], grey[PIXELS], overlay[PIXELS];
int16_t samples[PIXELS + 4], filtered[PIXELS];
float left[SIDE][SIDE], right[SIDE][SIDE], product[SIDE][SIDE];

__attribute__((noinline)) static uint32_t blend(uint8_t alpha) {
  uint32_t difference = 0;
  for (int i = 0; i < PIXELS; i++) grey[i] = (77 * colours[3 * i] + 150 * colours[3 * i + 1] + 29 * colours[3 * i + 2]) >> 8;
  for (int i = 0; i < PIXELS; i++) overlay[i] = (grey[i] * alpha + overlay[i] * (255 - alpha)) >> 8;
  for (int i = 0; i < PIXELS; i++) difference += __builtin_abs(grey[i] - overlay[i]);
  return difference;
}

__attribute__((noinline)) static void filter(int16_t gain) {
  for (int i = 0; i < PIXELS; i++) {
    int32_t total = (gain * samples[i] + 300 * samples[i + 1] - 200 * samples[i + 2] + 90 * samples[i + 3]) >> 8;
    filtered[i] = total > 32767 ? 32767 : total < -32768 ? -32768 : total;
  }
}

__attribute__((noinline)) static void multiply(void) {
  for (int i = 0; i < SIDE; i++)
    for (int k = 0; k < SIDE; k++)
      for (int j = 0; j < SIDE; j++) product[i][j] += left[i][k] * right[k][j];
}

static uint64_t workload(void) {
  uint64_t sum = 0;
  for (int i = 0; i < 3 * PIXELS; i++) colours[i] = samples[i / 3] = next_random();
  for (int i = 0; i < SIDE * SIDE; i++) left[i / SIDE][i % SIDE] = samples[i] / 3e4f, right[i / SIDE][i % SIDE] = colours[i] / 255.0f;
  for (int round = 0; round < 10000; round++) {
    sum += blend(round);
    filter(round & 511);
    sum += filtered[round];
    if (round % 16 == 0) multiply();
  }
  return sum + bits_of(product[5][9]);
}
