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
  /** Gives work that outlasts the caller's frame. It must be released. */
  keep?(): GuestTask<Work>;
  release?(): GuestTask;
}

export function blockWork(guest: Guest, block: Address): Work {
  if (block === 0) dispatchBug("NULL was passed where a block should have been");
  const blocks = blockRuntime(guest);
  return {
    block,
    run: () => blocks.invoke(block, [], none),
    *keep() {
      const copy = yield* blocks.copy(block);
      return { ...blockWork(guest, copy), release: () => blocks.release(copy) };
    },
  };
}

export function* kept(work: Work): GuestTask<Work> {
  return work.keep === undefined ? work : yield* work.keep();
}

export function* releaseWork(work: Work | undefined): GuestTask {
  if (work?.release !== undefined) yield* work.release();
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
