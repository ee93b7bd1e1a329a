#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Reads all of standard input, up to `limit` bytes.
static uint8_t *read_input(size_t limit, size_t *size) {
  uint8_t *bytes = malloc(limit);
  *size = fread(bytes, 1, limit, stdin);
  return bytes;
}
