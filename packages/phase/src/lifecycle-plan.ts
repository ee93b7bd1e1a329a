export interface LifecyclePlan {
  /** Absent unless the target is an app. */
  readonly app?: { readonly bundle: string };
}
