import { type CType, type Exports, hostVariable } from "@premain/phase/guest";

/** Exported constants of one type. */
export function variables<T>(type: CType<T>, values: Readonly<Record<string, T>>): Exports {
  return Object.fromEntries(
    Object.entries(values).map(([name, value]) => [name, hostVariable(type, () => value)]),
  );
}
