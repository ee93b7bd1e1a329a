import {
  type Address,
  type Guest,
  type GuestTask,
  type HostFunction,
  limitReached,
  type Methods,
} from "@premain/phase/guest";
import { raise } from "../runtime/exception.ts";
import { Failure } from "./failure.ts";
import { isTask } from "./messages.ts";
import { classNameOf } from "./objects.ts";
import { withDeclaredSignature } from "./signatures.ts";

function convert(guest: Guest, error: unknown, caller: string): GuestTask<never> {
  if (error instanceof Failure) return raise(guest, error.exceptionName, error.reason(caller));
  if (error instanceof RangeError) limitReached(`${caller} was given more than it can hold`);
  throw error;
}

/** Runs a task, and raises a {@link Failure} that it throws as an `NSException`. */
export function* raising<T>(
  guest: Guest,
  task: GuestTask<T>,
  caller: () => string = () => "Foundation",
): GuestTask<T> {
  try {
    return yield* task;
  } catch (error) {
    return yield* convert(guest, error, caller());
  }
}

/** {@link raising} for a host function. `caller` names it, given its first argument. */
export function guarded(
  implementation: HostFunction,
  caller: (guest: Guest, first: Address) => string,
): HostFunction {
  return {
    ...implementation,
    body(guest, ...args) {
      const name = (): string => caller(guest, args[0] as Address);
      try {
        const result = implementation.body(guest, ...args);
        return isTask(result) ? raising(guest, result, name) : result;
      } catch (error) {
        return convert(guest, error, name());
      }
    },
  };
}

export function guardMethods(className: string, methods: Methods): Methods {
  const table: Record<string, HostFunction> = {};
  for (const [name, implementation] of Object.entries(methods))
    table[name] = guarded(withDeclaredSignature(name, implementation), (guest, self) => {
      // Apple's concrete classes override nearly everything, so they are the ones that its reasons name.
      const concrete = name.startsWith("-") ? classNameOf(guest, self) : "";
      return `${name[0]}[${concrete.startsWith("__NS") ? concrete : className} ${name.slice(1)}]`;
    });
  return table;
}
