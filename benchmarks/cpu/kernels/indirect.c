// Indirect calls and jumps: a sort through a comparison function, virtual methods and a bytecode loop.
#include "support.h"

typedef int (*Compare)(const uint32_t *, const uint32_t *);
typedef uint64_t (*Method)(uint64_t);

static int ascending(const uint32_t *a, const uint32_t *b) { return (*a > *b) - (*a < *b); }
static uint64_t add(uint64_t x) { return x + 0x1234567; }
static uint64_t mix(uint64_t x) { return x ^ (x >> 11); }
static uint64_t scale(uint64_t x) { return x * 77; }

Compare volatile comparison = ascending;
Method methods[] = {add, mix, scale, mix, add, scale, scale, mix};
uint8_t program[] = {0, 1, 2, 3, 0, 4, 5, 1, 3, 6, 0, 2, 7, 5, 1, 4, 6, 8};
static uint32_t items[20000];

static void shell_sort(Compare compare, int count) {
  for (int gap = count / 3; gap; gap = gap == 2 ? 1 : gap * 5 / 11)
    for (int i = gap; i < count; i++) {
      uint32_t item = items[i];
      int j = i;
      for (; j >= gap && compare(&items[j - gap], &item) > 0; j -= gap) items[j] = items[j - gap];
      items[j] = item;
    }
}

static uint64_t interpret(uint64_t value, int rounds) {
  uint64_t stack[16] = {1}, *top = stack;
  for (const uint8_t *pc = program;;) switch (*pc++) {
      case 0: *++top = value; break;
      case 1: *top += 13; break;
      case 2: *top ^= *top << 5; break;
      case 3: value += *top--; break;
      case 4: *top *= 3; break;
      case 5: value = value >> 3 | value << 61; break;
      case 6: value -= *top; break;
      case 7: top--, *top ^= top[1]; break;
      default:
        if (!--rounds) return value;
        pc = program;
    }
}

static uint64_t workload(void) {
  uint64_t sum = 0;
  for (int round = 0; round < 40; round++) {
    for (int i = 0; i < 20000; i++) items[i] = next_random();
    shell_sort(comparison, 20000);
    sum += items[round];
  }
  for (int i = 0; i < 50000000; i++) sum = methods[i & 7](sum);
  return interpret(sum, 5000000);
}
