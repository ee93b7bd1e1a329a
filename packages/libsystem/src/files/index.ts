import type { Exports } from "@premain/phase/guest";

export const fileHeaders: Exports[] = [];
