import {
  type Address,
  bool,
  type ClassModel,
  cgPoint,
  cgRect,
  cgSize,
  double,
  type Exports,
  type Guest,
  type HostFunction,
  hostFunction,
  id,
  int,
  long,
  method,
  none,
  ptr,
  type Rect,
  sizeT,
  unmodelled,
} from "@premain/phase/guest";
import { newObject, noEffect } from "../support/messages.ts";
import { modelClass } from "../support/model-class.ts";
import { each, flag, properties, real, value } from "../support/properties.ts";
import { createReference, retainAndRelease } from "./cf-object.ts";
import {
  affineTransform,
  boundingBox,
  isNull,
  NULL_RECT,
  standardize,
  transformRect,
  union,
} from "./geometry.ts";

/** A path keeps only its bounding box, control points included. The box of an arc is not worked out. */
const path = properties({ box: value(cgRect, NULL_RECT), hasArcs: flag() });

function extend(guest: Guest, self: Address, box: Rect, transformAt: Address = 0): void {
  const placed =
    transformAt === 0
      ? standardize(box)
      : transformRect(box, guest.memory.load(affineTransform, transformAt));
  path.box.set(guest, self, union(path.box(guest, self), placed));
}

function addArc(guest: Guest, self: Address): void {
  path.hasArcs.set(guest, self, true);
}

function append(guest: Guest, self: Address, other: Address, transformAt: Address = 0): Address {
  extend(guest, self, path.box(guest, other), transformAt);
  if (path.hasArcs(guest, other)) addArc(guest, self);
  return self;
}

function boxOf(guest: Guest, self: Address): Rect {
  return path.hasArcs(guest, self)
    ? unmodelled("the bounding box of a path with an arc")
    : path.box(guest, self);
}

const isEmptyPath = (guest: Guest, self: Address): boolean =>
  !path.hasArcs(guest, self) && isNull(path.box(guest, self));

function createWithRect(guest: Guest, box: Rect, transformAt: Address): Address {
  const created = createReference(guest, "CGPath");
  extend(guest, created, box, transformAt);
  return created;
}

/** Coordinates travel as points do, so one signature reads each run of x and y. */
const pointTypes = (count: number): (typeof cgPoint)[] => Array.from({ length: count }, () => cgPoint);
const addsPoints = (count: number): HostFunction =>
  hostFunction([id, ptr, ...pointTypes(count)], none, (guest, self, transformAt, ...points) =>
    extend(guest, self, boundingBox(points), transformAt),
  );
const addsPointsMethod = (count: number): HostFunction =>
  method(pointTypes(count), none, (guest, self, ...points) => extend(guest, self, boundingBox(points)));

/** `<CoreGraphics/CGPath.h>`, for building paths. */
export const cgPathH: Exports = {
  ...retainAndRelease("CGPath"),
  CGPathCreateMutable: hostFunction([], id, (guest) => createReference(guest, "CGPath")),
  ...each(
    "CGPathCreateCopy CGPathCreateMutableCopy",
    hostFunction([id], id, (guest, other) => other && append(guest, createReference(guest, "CGPath"), other)),
  ),
  ...each(
    "CGPathCreateWithRect CGPathCreateWithEllipseInRect CGPathCreateWithRoundedRect",
    hostFunction([cgRect, ptr], id, createWithRect),
  ),
  ...each(
    "CGPathAddRect CGPathAddEllipseInRect CGPathAddRoundedRect",
    hostFunction([id, ptr, cgRect], none, (guest, self, transformAt, box) =>
      extend(guest, self, box, transformAt),
    ),
  ),
  ...each("CGPathMoveToPoint CGPathAddLineToPoint", addsPoints(1)),
  CGPathAddQuadCurveToPoint: addsPoints(2),
  CGPathAddCurveToPoint: addsPoints(3),
  ...each("CGPathAddArc CGPathAddRelativeArc CGPathAddArcToPoint", hostFunction([id], none, addArc)),
  CGPathAddPath: hostFunction(
    [id, ptr, id],
    none,
    (guest, self, transformAt, other) => void append(guest, self, other, transformAt),
  ),
  CGPathCloseSubpath: hostFunction([id], none, () => {}),
  CGPathIsEmpty: hostFunction([id], bool, isEmptyPath),
  CGPathGetBoundingBox: hostFunction([id], cgRect, boxOf),
};

function bezierPath(guest: Guest, cls: Address, box: Rect): Address {
  const created = newObject(guest, cls);
  extend(guest, created, box);
  return created;
}

export const pathClasses: readonly ClassModel[] = [
  modelClass("CGPath", "NSObject", { copies: "value" }),
  modelClass("UIBezierPath", "NSObject", {
    copies: "value",
    properties: properties({
      lineWidth: real(1),
      miterLimit: real(10),
      flatness: real(0.6),
      usesEvenOddFillRule: flag(),
      ...each("lineCapStyle lineJoinStyle", value(int, 0)),
    }),
    methods: () => ({
      "+bezierPath": method([], id, newObject),
      ...each("+bezierPathWithRect: +bezierPathWithOvalInRect:", method([cgRect], id, bezierPath)),
      "+bezierPathWithRoundedRect:cornerRadius:": method([cgRect, double], id, bezierPath),
      "+bezierPathWithRoundedRect:byRoundingCorners:cornerRadii:": method(
        [cgRect, sizeT, cgSize],
        id,
        bezierPath,
      ),
      "+bezierPathWithCGPath:": method([id], id, (guest, cls, other) =>
        append(guest, newObject(guest, cls), other),
      ),
      "+bezierPathWithArcCenter:radius:startAngle:endAngle:clockwise:": method(
        [cgPoint, double, double, double, bool],
        id,
        (guest, cls) => {
          const created = newObject(guest, cls);
          addArc(guest, created);
          return created;
        },
      ),
      ...each("-moveToPoint: -addLineToPoint:", addsPointsMethod(1)),
      "-addQuadCurveToPoint:controlPoint:": addsPointsMethod(2),
      "-addCurveToPoint:controlPoint1:controlPoint2:": addsPointsMethod(3),
      "-addArcWithCenter:radius:startAngle:endAngle:clockwise:": method(
        [cgPoint, double, double, double, bool],
        none,
        addArc,
      ),
      "-appendPath:": method([id], none, (guest, self, other) => void append(guest, self, other)),
      "-removeAllPoints": method([], none, (guest, self) => {
        path.box.set(guest, self, NULL_RECT);
        path.hasArcs.set(guest, self, false);
      }),
      "-applyTransform:": method([affineTransform], none, (guest, self, transform) =>
        path.box.set(guest, self, transformRect(path.box(guest, self), transform)),
      ),
      "-bezierPathByReversingPath": method([], id, (guest, self) =>
        append(guest, newObject(guest, "UIBezierPath"), self),
      ),
      "-CGPath": method([], id, (guest, self) => append(guest, newObject(guest, "CGPath"), self)),
      "-bounds": method([], cgRect, boxOf),
      "-isEmpty": method([], bool, isEmptyPath),
      ...each("-closePath -fill -stroke -addClip", noEffect()),
      ...each("-fillWithBlendMode:alpha: -strokeWithBlendMode:alpha:", noEffect(int, double)),
      "-setLineDash:count:phase:": noEffect(ptr, long, double),
    }),
  }),
];
