import type { Guest, GuestTask } from "@premain/phase/guest";
import { lazyModule } from "../symbols.ts";

export const nodeCrypto: (guest: Guest) => GuestTask<typeof import("node:crypto")> = lazyModule(
  () => import("node:crypto"),
);
