import {
  type Address,
  type Arguments,
  type CType,
  type CTypes,
  type Exports,
  type Guest,
  type GuestTask,
  hostFunction,
  none,
  ptr,
  uint64,
} from "@premain/phase/guest";
import { blockRuntime } from "./blocks.ts";
import { dispatchBug } from "./object.ts";

/** Something to run on a queue. */
export interface Work {
  /** For a block, which `dispatch_block_create` may have made a barrier. */
  readonly block?: Address;
  run(): GuestTask;
  release?(): GuestTask;
}

export function blockWork(guest: Guest, block: Address): Work {
  if (block === 0) dispatchBug("NULL was passed where a block should have been");
  return { block, run: () => blockRuntime(guest).invoke(block, [], none) };
}

/** Gives work that outlasts the caller's frame. It must be released. */
export function* kept(guest: Guest, work: Work): GuestTask<Work> {
  if (work.block === undefined) return work;
  const copy = yield* blockRuntime(guest).copy(work.block);
  return { ...blockWork(guest, copy), release: () => blockRuntime(guest).release(copy) };
}

export function* releaseWork(work: Work | undefined, then?: () => GuestTask): GuestTask {
  if (work?.release !== undefined) yield* work.release();
  if (then !== undefined) yield* then();
}

/** The same work, with more to do once it is released. */
export function followedBy(work: Work, then: () => GuestTask): Work {
  return { run: work.run, release: () => releaseWork(work, then) };
}

/** Declares `name`, whose last parameter is a block, and `name_f`, whose last are a context and a function. */
export function withWork<const P extends CTypes, R>(
  name: string,
  parameters: P,
  returns: CType<R>,
  body: (guest: Guest, work: Work, ...args: Arguments<P>) => R | GuestTask<R>,
): Exports {
  const leading = (args: unknown[]): Arguments<P> => args.slice(0, parameters.length) as Arguments<P>;
  return {
    [name]: hostFunction<CTypes, R>([...parameters, ptr], returns, (guest, ...args) =>
      body(guest, blockWork(guest, args.at(-1) as Address), ...leading(args)),
    ),
    [`${name}_f`]: hostFunction<CTypes, R>([...parameters, uint64, ptr], returns, (guest, ...args) => {
      const [context, code] = args.slice(-2) as [bigint, Address];
      return body(guest, { run: () => guest.call(code, [uint64], none, context) }, ...leading(args));
    }),
  };
}
