import {
  type Arguments,
  type CType,
  type CTypes,
  type HostFunction,
  hostFunction,
} from "@premain/phase/guest";

/** A C function of its arguments alone. */
export function pure<const P extends CTypes, R>(
  parameters: P,
  returns: CType<R>,
  body: (...args: Arguments<P>) => NoInfer<R>,
): HostFunction {
  return hostFunction(parameters, returns, (_guest, ...args) => body(...args));
}
