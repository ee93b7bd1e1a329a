import { definePhase, type ObjcPlan, type Phase } from "@premain/phase";

export function objcRuntimePhase(): Phase<
  ObjcPlan,
  "macho-parser" | "image-loader" | "fixup",
  "objc-runtime"
> {
  return definePhase({
    name: "objc-runtime",
    needs: ["macho-parser", "image-loader", "fixup"],
    cacheKey: "0",
    plan: (): ObjcPlan => ({ images: [], selectors: "" }),
  });
}
