/** How many rows have a key that does not exceed `value`. `rows` indexes `keys`, in ascending order of key. */
export function countAtMost(keys: ArrayLike<number>, rows: ArrayLike<number>, value: number): number {
  let low = 0;
  for (let high = rows.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (keys[rows[middle]] <= value) low = middle + 1;
    else high = middle;
  }
  return low;
}
