// The package has types, but its `exports` do not lead to them.
declare module "cephes" {
  type Unary = (x: number) => number;
  type OfOrder = (order: number, x: number) => number;
  const cephes: Record<"erf" | "erfc" | "gamma" | "lgam", Unary> &
    Record<"jn" | "yn", OfOrder> & { readonly compiled: Promise<void> };
  export default cephes;
}
