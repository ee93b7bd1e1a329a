// What each workload needs in place of a C library. A workload returns a checksum, which is written out.
#include <stddef.h>
#include <stdint.h>

static uint64_t workload(void);

static uint64_t seed = 0x9e3779b97f4a7c15;

static inline uint64_t next_random(void) {
  seed ^= seed << 13;
  seed ^= seed >> 7;
  seed ^= seed << 17;
  return seed;
}

static inline uint64_t bits_of(double value) {
  uint64_t bits;
  __builtin_memcpy(&bits, &value, sizeof bits);
  return bits;
}

void *memset(void *start, int byte, size_t size) {
  for (size_t i = 0; i < size; i++) ((char *)start)[i] = byte;
  return start;
}

static void system_call(long number, long first, const void *second, long third) {
  register long x8 __asm__("x8") = number, x0 __asm__("x0") = first, x2 __asm__("x2") = third;
  register const void *x1 __asm__("x1") = second;
  __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
}

void _start(void) {
  enum { WRITE = 64, EXIT = 93 };
  uint64_t checksum = workload();
  system_call(WRITE, 1, &checksum, sizeof checksum);
  system_call(EXIT, 0, 0, 0);
}
