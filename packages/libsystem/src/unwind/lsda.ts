// The language-specific data area in `__gcc_except_tab`, which C, C++ and Objective-C share.
import { type Address, abort, type GuestMemory } from "@premain/phase/guest";
import { encodedSize, OMITTED, TableReader } from "./reader.ts";
import type { Context } from "./unwinder.ts";

const ACTION_LIMIT = 65536;

/** What a function does when an exception passes through one of its calls. */
export interface CallSite {
  /** 0 when it does nothing. */
  readonly landingPad: Address;
  /**
   * The selectors to try, in order. A positive one is a `catch`, 0 is a cleanup, and a negative one is an
   * exception specification.
   */
  readonly selectors: readonly number[];
  /** A `catch`'s `type_info`, with 0 for `catch (...)`, or those that a specification allows. */
  typesOf(selector: number): Address[];
}

function readSelectors(memory: GuestMemory, record: Address): number[] {
  const reader = new TableReader(memory, record);
  const selectors: number[] = [];
  while (selectors.push(reader.leb(true)) < ACTION_LIMIT) {
    const from = reader.at;
    const distance = reader.leb(true);
    if (distance === 0) return selectors;
    reader.at = from + distance;
  }
  return abort("libunwind: an exception table's actions form a cycle");
}

/** Gives `undefined` for a call that the table leaves out, which promises that it does not throw. */
export function findCallSite(memory: GuestMemory, { procedure, frame }: Context): CallSite | undefined {
  if (!procedure?.lsda) return { landingPad: 0, selectors: [], typesOf: () => [] };
  const reader = new TableReader(memory, procedure.lsda);
  const landingBase = reader.encoded(reader.u8()) || procedure.start;
  const typeEncoding = reader.u8();
  const typesEnd = typeEncoding === OMITTED ? 0 : reader.leb() + reader.at;
  const siteEncoding = reader.u8();
  const actions = reader.leb() + reader.at;

  const typeAt = (index: number): Address =>
    new TableReader(memory, typesEnd - index * encodedSize(typeEncoding)).encoded(typeEncoding);
  const typesOf = (selector: number): Address[] => {
    if (selector > 0) return [typeAt(selector)];
    const list = new TableReader(memory, typesEnd - selector - 1);
    const types: Address[] = [];
    for (let index = list.leb(); index !== 0; index = list.leb()) types.push(typeAt(index));
    return types;
  };

  const offset = frame.pc - 1 - procedure.start;
  while (reader.at < actions) {
    const start = reader.encoded(siteEncoding);
    const length = reader.encoded(siteEncoding);
    const pad = reader.encoded(siteEncoding);
    const action = reader.leb();
    if (offset < start || offset >= start + length) continue;
    if (pad === 0) return { landingPad: 0, selectors: [], typesOf };
    const selectors = action === 0 ? [0] : readSelectors(memory, actions + action - 1);
    return { landingPad: landingBase + pad, selectors, typesOf };
  }
  return undefined;
}
