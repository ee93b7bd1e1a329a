import { limitReached } from "@premain/phase/guest";

// Bessel functions of any whole order, from those of orders 0 and 1. Cephes's own are wrong for high orders.

/** A function of order 0 or 1. */
type LowOrder = (order: number, x: number) => number;

const HIGHEST_ORDER = 2 ** 20;

/** The recurrence is stable upwards for the second kind, and for the first while the order is at most `x`. */
function recurUpwards(lowOrder: LowOrder, order: number, x: number): number {
  if (order < 2) return lowOrder(order, x);
  let [previous, value] = [lowOrder(0, x), lowOrder(1, x)];
  for (let at = 1; at < order && Number.isFinite(value); at++)
    [previous, value] = [value, ((2 * at) / x) * value - previous];
  return value;
}

/** Past `x` it goes by the ratios of neighbouring orders, which converge when found from well above. */
function firstKind(lowOrder: LowOrder, order: number, x: number): number {
  const known = Math.min(order, Math.max(Math.floor(x), 1));
  let value = recurUpwards(lowOrder, known, x);
  if (known === order) return value;
  for (let at = order + 20 + Math.ceil(12 * Math.cbrt(order)), ratio = 0; at > known; at--) {
    ratio = x / (2 * at - x * ratio);
    if (at <= order) value *= ratio;
  }
  return value;
}

/** `jn` or `yn`. */
export function bessel(kind: "j" | "y", lowOrder: LowOrder, order: number, x: number): number {
  if (Math.abs(order) > HIGHEST_ORDER) limitReached(`${kind}n was given an order above ${HIGHEST_ORDER}`);
  if (kind === "y" && x < 0) return Number.NaN;
  if (Math.abs(x) === Infinity) return 0;
  const sign = order % 2 !== 0 && order < 0 !== x < 0 ? -1 : 1;
  if (kind === "j") return sign * firstKind(lowOrder, Math.abs(order), Math.abs(x));
  return sign * (x === 0 ? -Infinity : recurUpwards(lowOrder, Math.abs(order), x));
}
