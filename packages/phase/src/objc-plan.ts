export interface PlannedLoad {
  readonly kind: "class-load" | "category-load";
  /** `+[Class load]` or `+[Class(Category) load]`. */
  readonly name: string;
}

export interface ImageObjc {
  readonly image: number;
  readonly counts: { readonly classes: number; readonly categories: number; readonly selectors: number };
  /** In running order. */
  readonly loads: readonly PlannedLoad[];
}

export interface ObjcPlan {
  /** One for each new image that has Objective-C metadata. */
  readonly images: readonly ImageObjc[];
}
