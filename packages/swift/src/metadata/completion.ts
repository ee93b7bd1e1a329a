// Types may refer to each other in cycles, so metadata is first allocated, and completed when what it needs is ready.
import { abort, type Guest, type GuestTask, type GuestThread, guestState } from "@premain/phase/guest";
import type { Type } from "../abi/layout.ts";
import { hasLayout } from "./type-layout.ts";

/** A lower state is further along. */
export const State = { complete: 0, layoutComplete: 0x3f, abstract: 0xff } as const;
const NON_BLOCKING = 0x100;
/** The request that any state satisfies. */
export const ANY_STATE: number = State.abstract | NON_BLOCKING;

/** Tries to complete a type, and says whether it has. */
type Completion = () => GuestTask<boolean>;

const work = guestState(() => ({
  incomplete: new Map<Type, Completion>(),
  running: new Set<Type>(),
  stalled: new Set<Type>(),
  owner: undefined as GuestThread | undefined,
}));

/** One thread at a time builds metadata, so no other sees it half made. */
export function* exclusively<T>(guest: Guest, task: GuestTask<T>): GuestTask<T> {
  const state = work(guest);
  const { threads } = guest;
  if (state.owner === threads.current) return yield* task;
  while (state.owner) yield* threads.wait(state, "the Swift runtime, while another thread builds metadata");
  state.owner = threads.current;
  try {
    return yield* task;
  } finally {
    state.owner = undefined;
    threads.wake(state);
  }
}

export function completeLater(guest: Guest, type: Type, completion: Completion): void {
  work(guest).incomplete.set(type, completion);
}

function stateOf(guest: Guest, type: Type): number {
  if (!work(guest).incomplete.has(type)) return State.complete;
  return hasLayout(guest, type) ? State.layoutComplete : State.abstract;
}

/** Gives whether the type got further. */
function* advance(guest: Guest, type: Type): GuestTask<boolean> {
  const { incomplete, running } = work(guest);
  const completion = incomplete.get(type);
  if (!completion || running.has(type)) return false;
  const before = stateOf(guest, type);
  running.add(type);
  try {
    if (yield* completion()) incomplete.delete(type);
  } catch (error) {
    // A profile goes on after a stop. Only those who ask for this type should meet it again.
    work(guest).stalled.add(type);
    throw error;
  } finally {
    running.delete(type);
  }
  return stateOf(guest, type) !== before;
}

function* advanceAll(guest: Guest, first: Type): GuestTask {
  const { incomplete, running } = work(guest);
  yield* advance(guest, first);
  // The outermost request finishes what the cycles inside it left waiting.
  for (let progress = running.size === 0; progress; ) {
    progress = false;
    for (const type of incomplete.keys())
      if (!work(guest).stalled.has(type) && (yield* advance(guest, type))) progress = true;
  }
}

/** Answers a `MetadataRequest` with the type and its state. */
export function* respond(
  guest: Guest,
  request: number,
  type: Type,
): GuestTask<{ first: Type; second: number }> {
  if (work(guest).incomplete.size > 0) yield* exclusively(guest, advanceAll(guest, type));
  const state = stateOf(guest, type);
  if (!(request & NON_BLOCKING) && state > (request & 0xff))
    abort("runtime error: unresolvable type metadata dependency cycle detected");
  return { first: type, second: state };
}

export function* completed(guest: Guest, type: Type): GuestTask<Type> {
  return (yield* respond(guest, State.complete, type)).first;
}

/** Calls `layOut` once all of the parts have their layouts, which is usually at once. */
export function whenLaidOut(guest: Guest, type: Type, parts: readonly Type[], layOut: () => void): void {
  const attempt = (): boolean => {
    const ready = parts.every((part) => stateOf(guest, part) <= State.layoutComplete);
    if (ready) layOut();
    return ready;
  };
  if (attempt()) return;
  completeLater(guest, type, function* () {
    for (const part of parts) yield* advance(guest, part);
    return attempt();
  });
}
