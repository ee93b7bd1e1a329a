import { blocks, dispatch, type Exports, type Guest, provide, systemObjects } from "@premain/phase/guest";
import { queueAttributesH } from "./attributes.ts";
import { blockH } from "./block-header.ts";
import { blockRuntime } from "./blocks.ts";
import { dataH } from "./data.ts";
import { groupH, semaphoreH } from "./group.ts";
import { objectH } from "./object-header.ts";
import { queueH } from "./queue-header.ts";
import { dispatchRuntime } from "./runtime.ts";
import { sourceH } from "./source.ts";
import { systemClasses } from "./system-objects.ts";
import { timeH } from "./time.ts";
import { workItemH } from "./work-item.ts";

export const dispatchHeaders: Exports[] = [
  blockH,
  objectH,
  queueH,
  queueAttributesH,
  workItemH,
  groupH,
  semaphoreH,
  sourceH,
  dataH,
  timeH,
];

export function attachDispatch(guest: Guest): void {
  provide(guest, systemObjects, systemClasses(guest));
  provide(guest, blocks, blockRuntime(guest));
  provide(guest, dispatch, dispatchRuntime(guest));
}
