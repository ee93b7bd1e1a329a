import { blocks, dispatch, type Exports, type Guest, provide, systemObjects } from "@premain/phase/guest";
import { queueAttributesHeader } from "./attributes.ts";
import { blockHeader } from "./block-header.ts";
import { blockRuntime } from "./blocks.ts";
import { dataHeader } from "./data.ts";
import { groupHeader, semaphoreHeader } from "./group.ts";
import { objectHeader } from "./object-header.ts";
import { queueHeader } from "./queue-header.ts";
import { dispatchRuntime } from "./runtime.ts";
import { sourceHeader } from "./source.ts";
import { systemClasses } from "./system-objects.ts";
import { timeHeader } from "./time.ts";
import { workItemHeader } from "./work-item.ts";

export const dispatchHeaders: Exports[] = [
  blockHeader,
  objectHeader,
  queueHeader,
  queueAttributesHeader,
  workItemHeader,
  groupHeader,
  semaphoreHeader,
  sourceHeader,
  dataHeader,
  timeHeader,
];

export function attachDispatch(guest: Guest): void {
  provide(guest, systemObjects, systemClasses(guest));
  provide(guest, blocks, blockRuntime(guest));
  provide(guest, dispatch, dispatchRuntime(guest));
}
