import { groupBy, type SwizzleReport } from "@premain/phase";
import type { SwizzleChain } from "./profile-report.ts";

export function methodOf(swizzle: Pick<SwizzleReport, "class" | "selector" | "classMethod">): string {
  return `${swizzle.classMethod ? "+" : "-"}[${swizzle.class} ${swizzle.selector}]`;
}

export function swizzleChains(swizzles: readonly SwizzleReport[]): SwizzleChain[] {
  return [...groupBy(swizzles, methodOf)]
    .filter(([, hooks]) => hooks.length > 1)
    .map(([method, hooks]) => {
      const images = new Set(hooks.flatMap(({ image }) => image ?? []));
      const isRepeated = new Set(hooks.map((hook) => hook.with)).size < hooks.length;
      return {
        method,
        hooks: hooks.map((hook) => ({ with: hook.with, by: hook.by, image: hook.image })),
        conflict: images.size > 1 ? "images" : isRepeated ? "repeated" : undefined,
      };
    });
}
