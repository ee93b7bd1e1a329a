// Loads and stores: a sieve, a hash table, a histogram and edit distances.
#include "support.h"

enum { SIEVE = 1 << 21, SLOTS = 1 << 16, TEXT = 2000 };
static uint8_t composite[SIEVE], text[2][TEXT];
static uint32_t keys[SLOTS], counts[256], rows[2][TEXT + 1];

static uint64_t sieve(void) {
  uint64_t primes = 0;
  memset(composite, 0, SIEVE);
  for (uint32_t n = 2; n < SIEVE; n++) {
    if (composite[n]) continue;
    primes++;
    for (uint32_t multiple = 2 * n; multiple < SIEVE; multiple += n) composite[multiple] = 1;
  }
  return primes;
}

static uint64_t fill_table(void) {
  uint64_t probes = 0;
  memset(keys, 0, sizeof keys);
  for (int i = 0; i < SLOTS * 3 / 4; i++) {
    uint32_t key = next_random() | 1, slot = key >> 16;
    for (; keys[slot] && keys[slot] != key; probes++) slot = (slot + 1) % SLOTS;
    keys[slot] = key;
  }
  for (size_t i = 0; i < sizeof keys; i++) counts[((uint8_t *)keys)[i]]++;
  return probes + counts[7];
}

static uint64_t edit_distance(void) {
  for (int i = 0; i < TEXT; i++) text[0][i] = next_random() & 3, text[1][i] = next_random() & 3;
  for (int j = 0; j <= TEXT; j++) rows[0][j] = j;
  for (int i = 1; i <= TEXT; i++) {
    uint32_t *row = rows[i & 1], *above = rows[~i & 1];
    row[0] = i;
    for (int j = 1; j <= TEXT; j++) {
      uint32_t change = above[j - 1] + (text[0][i - 1] != text[1][j - 1]);
      uint32_t gap = (above[j] < row[j - 1] ? above[j] : row[j - 1]) + 1;
      row[j] = change < gap ? change : gap;
    }
  }
  return rows[TEXT & 1][TEXT];
}

static uint64_t workload(void) {
  uint64_t sum = 0;
  for (int round = 0; round < 40; round++) sum += sieve() + edit_distance();
  for (int round = 0; round < 400; round++) sum += fill_table();
  return sum;
}
