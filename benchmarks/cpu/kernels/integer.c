// Integer loops: hashing, greatest common divisors and Collatz sequences.
#include "support.h"

static uint64_t workload(void) {
  uint64_t sum = 0;
  for (int i = 0; i < 100000000; i++) sum = (sum ^ next_random()) * 0x100000001b3 + (sum >> 29);
  for (uint32_t i = 1; i < 3000000; i++) {
    uint32_t a = i, b = next_random() | 1;
    while (b) {
      uint32_t rest = a % b;
      a = b;
      b = rest;
    }
    sum += a;
  }
  for (uint64_t start = 1; start < 1000000; start++)
    for (uint64_t n = start; n != 1; sum++) n = n & 1 ? 3 * n + 1 : n / 2;
  return sum;
}
