import type { Advice, ProfileReport } from "../profile-report.ts";

export type Measured = Omit<ProfileReport, "advice">;

/** `weight` only puts advice in order. */
export type Weighted = Advice & { readonly weight: number };
