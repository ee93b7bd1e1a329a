// Scalar floating point, with fused multiply-adds: gravity, the Mandelbrot set and a recursive filter.
#include "support.h"

enum { BODIES = 8 };
static double position[BODIES][3], velocity[BODIES][3];

static double uniform(void) { return (double)(next_random() >> 11) * 0x1p-53; }

static void advance(double step) {
  for (int i = 0; i < BODIES; i++)
    for (int j = 0; j < i; j++) {
      double distance[3], square = 0.01;
      for (int k = 0; k < 3; k++) distance[k] = position[i][k] - position[j][k], square += distance[k] * distance[k];
      double pull = step / (square * __builtin_sqrt(square));
      for (int k = 0; k < 3; k++) velocity[i][k] -= distance[k] * pull, velocity[j][k] += distance[k] * pull;
    }
  for (int i = 0; i < BODIES; i++)
    for (int k = 0; k < 3; k++) position[i][k] += step * velocity[i][k];
}

static uint64_t workload(void) {
  uint64_t sum = 0;
  for (int i = 0; i < BODIES * 3; i++) position[i / 3][i % 3] = uniform();
  for (int i = 0; i < 200000; i++) advance(0.001);
  for (int point = 0; point < 300000; point++) {
    double re = 3 * uniform() - 2, im = 2 * uniform() - 1, x = 0, y = 0;
    for (int i = 0; i < 200 && x * x + y * y < 4; i++, sum++) {
      double next = x * x - y * y + re;
      y = 2 * x * y + im;
      x = next;
    }
  }
  float last = 0, before = 0, energy = 0;
  for (int i = 0; i < 10000000; i++) {
    float output = (int16_t)next_random() * 0.001f + 1.2f * last - 0.7f * before;
    before = last, last = output, energy = 0.999f * energy + __builtin_fabsf(output);
  }
  return sum + bits_of(position[0][0]) + bits_of(energy);
}
