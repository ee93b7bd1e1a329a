import {
  bool,
  cgPoint,
  cgRect,
  cgSize,
  double,
  type Exports,
  hostFunction,
  hostVariable,
  none,
  ptr,
  type Rect,
  uint,
} from "@premain/phase/guest";
import {
  affineTransform,
  concat,
  containsPoint,
  IDENTITY,
  intersection,
  intersects,
  invert,
  isEmpty,
  isNull,
  maxX,
  maxY,
  minX,
  minY,
  NULL_RECT,
  rect,
  rectFromEdges,
  samePoint,
  sameRect,
  sameSize,
  sameTransform,
  standardize,
  type Transform,
  transformPoint,
  transformRect,
  translation,
  union,
  ZERO_POINT,
  ZERO_RECT,
  ZERO_SIZE,
} from "./geometry.ts";
import { pure } from "./pure-function.ts";

const INFINITE_RECT = rect(-Number.MAX_VALUE / 2, -Number.MAX_VALUE / 2, Number.MAX_VALUE, Number.MAX_VALUE);

function insetBy(box: Rect, dx: number, dy: number): Rect {
  const { origin, size } = standardize(box);
  const [width, height] = [size.width - 2 * dx, size.height - 2 * dy];
  return isNull(box) || width < 0 || height < 0
    ? NULL_RECT
    : rect(origin.x + dx, origin.y + dy, width, height);
}

function containsRect(outer: Rect, inner: Rect): boolean {
  return (
    isNull(inner) ||
    (minX(outer) <= minX(inner) &&
      minY(outer) <= minY(inner) &&
      maxX(inner) <= maxX(outer) &&
      maxY(inner) <= maxY(outer))
  );
}

/** The slice and the remainder. `edge` is a `CGRectEdge`: minimum x, minimum y, maximum x, maximum y. */
function divide(box: Rect, amount: number, edge: number): Rect[] {
  if (isNull(box)) return [NULL_RECT, NULL_RECT];
  const edges: [number, number, number, number] = [minX(box), minY(box), maxX(box), maxY(box)];
  const [near, far] = [edge % 4, (edge + 2) % 4];
  const distance = Math.min(Math.max(amount, 0), Math.abs(edges[far] - edges[near]));
  const cut = edges[near] + (near < 2 ? distance : -distance);
  return [far, near].map((moved) => rectFromEdges(...(edges.with(moved, cut) as typeof edges)));
}

/** `<CoreGraphics/CGGeometry.h>`. */
export const cgGeometryH: Exports = {
  CGPointZero: hostVariable(cgPoint, () => ZERO_POINT),
  CGSizeZero: hostVariable(cgSize, () => ZERO_SIZE),
  CGRectZero: hostVariable(cgRect, () => ZERO_RECT),
  CGRectNull: hostVariable(cgRect, () => NULL_RECT),
  CGRectInfinite: hostVariable(cgRect, () => INFINITE_RECT),

  CGRectGetMinX: pure([cgRect], double, minX),
  CGRectGetMinY: pure([cgRect], double, minY),
  CGRectGetMaxX: pure([cgRect], double, maxX),
  CGRectGetMaxY: pure([cgRect], double, maxY),
  CGRectGetMidX: pure([cgRect], double, ({ origin, size }) => origin.x + size.width / 2),
  CGRectGetMidY: pure([cgRect], double, ({ origin, size }) => origin.y + size.height / 2),
  CGRectGetWidth: pure([cgRect], double, ({ size }) => Math.abs(size.width)),
  CGRectGetHeight: pure([cgRect], double, ({ size }) => Math.abs(size.height)),

  CGPointEqualToPoint: pure([cgPoint, cgPoint], bool, samePoint),
  CGSizeEqualToSize: pure([cgSize, cgSize], bool, sameSize),
  CGRectEqualToRect: pure([cgRect, cgRect], bool, sameRect),
  CGRectIsEmpty: pure([cgRect], bool, isEmpty),
  CGRectIsNull: pure([cgRect], bool, isNull),
  CGRectIsInfinite: pure([cgRect], bool, (box) => sameRect(box, INFINITE_RECT)),
  CGRectContainsPoint: pure([cgRect, cgPoint], bool, containsPoint),
  CGRectContainsRect: pure([cgRect, cgRect], bool, containsRect),
  CGRectIntersectsRect: pure([cgRect, cgRect], bool, intersects),

  CGRectStandardize: pure([cgRect], cgRect, standardize),
  CGRectInset: pure([cgRect, double, double], cgRect, insetBy),
  CGRectOffset: pure([cgRect, double, double], cgRect, (box, dx, dy) =>
    transformRect(box, translation(dx, dy)),
  ),
  CGRectIntegral: pure([cgRect], cgRect, (box) =>
    isNull(box)
      ? box
      : rectFromEdges(
          Math.floor(minX(box)),
          Math.floor(minY(box)),
          Math.ceil(maxX(box)),
          Math.ceil(maxY(box)),
        ),
  ),
  CGRectUnion: pure([cgRect, cgRect], cgRect, union),
  CGRectIntersection: pure([cgRect, cgRect], cgRect, intersection),
  CGRectDivide: hostFunction(
    [cgRect, ptr, ptr, double, uint],
    none,
    ({ memory }, box, slice, remainder, amount, edge) => {
      const parts = divide(box, amount, edge);
      for (const [index, address] of [slice, remainder].entries()) {
        if (address !== 0) memory.store(cgRect, address, parts[index]);
      }
    },
  ),
};

const scaling = (a: number, d: number): Transform => ({ ...IDENTITY, a, d });

function rotation(angle: number): Transform {
  const [sine, cosine] = [Math.sin(angle), Math.cos(angle)];
  return { ...IDENTITY, a: cosine, b: sine, c: -sine, d: cosine };
}

const matrix = affineTransform;

/** `<CoreGraphics/CGAffineTransform.h>`. */
export const cgAffineTransformH: Exports = {
  CGAffineTransformIdentity: hostVariable(matrix, () => IDENTITY),
  CGAffineTransformMake: pure(
    [double, double, double, double, double, double],
    matrix,
    (a, b, c, d, tx, ty) => ({ a, b, c, d, tx, ty }),
  ),
  CGAffineTransformMakeTranslation: pure([double, double], matrix, translation),
  CGAffineTransformMakeScale: pure([double, double], matrix, scaling),
  CGAffineTransformMakeRotation: pure([double], matrix, rotation),
  CGAffineTransformTranslate: pure([matrix, double, double], matrix, (base, x, y) =>
    concat(translation(x, y), base),
  ),
  CGAffineTransformScale: pure([matrix, double, double], matrix, (base, x, y) => concat(scaling(x, y), base)),
  CGAffineTransformRotate: pure([matrix, double], matrix, (base, angle) => concat(rotation(angle), base)),
  CGAffineTransformInvert: pure([matrix], matrix, invert),
  CGAffineTransformConcat: pure([matrix, matrix], matrix, concat),
  CGAffineTransformIsIdentity: pure([matrix], bool, (transform) => sameTransform(transform, IDENTITY)),
  CGAffineTransformEqualToTransform: pure([matrix, matrix], bool, sameTransform),
  CGPointApplyAffineTransform: pure([cgPoint, matrix], cgPoint, transformPoint),
  CGSizeApplyAffineTransform: pure([cgSize, matrix], cgSize, ({ width, height }, transform) => {
    const { x, y } = transformPoint({ x: width, y: height }, { ...transform, tx: 0, ty: 0 });
    return { width: x, height: y };
  }),
  CGRectApplyAffineTransform: pure([cgRect, matrix], cgRect, transformRect),
};
