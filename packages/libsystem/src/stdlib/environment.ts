import {
  type Address,
  type Exports,
  type Guest,
  guestProcess,
  guestState,
  hostFunction,
  hostSymbol,
  int,
  none,
  ptr,
} from "@premain/phase/guest";
import { fail } from "../errno.ts";
import {
  allocatePointers,
  type ByteString,
  constantText,
  encodeUtf8,
  pointersAt,
  readText,
} from "../text.ts";

const ProgramVariable = { header: 0, argc: 8, argv: 16, environ: 24, progname: 32 } as const;
type ProgramVariableName = keyof typeof ProgramVariable;

function programVariable(guest: Guest, name: ProgramVariableName): Address {
  return guest.memory.pointer(guestProcess(guest).programVars + ProgramVariable[name]);
}

export function programName(guest: Guest): ByteString {
  return readText(guest.memory, guest.memory.pointer(programVariable(guest, "progname")));
}

function entries(guest: Guest): Address[] {
  return pointersAt(guest.memory, guest.memory.pointer(programVariable(guest, "environ")));
}

function isNamed(guest: Guest, entry: Address, name: ByteString): boolean {
  return readText(guest.memory, entry, name.length + 1) === `${name}=`;
}

function valueAddress(guest: Guest, name: ByteString): Address {
  const entry = entries(guest).find((candidate) => isNamed(guest, candidate, name));
  return entry === undefined ? 0 : entry + name.length + 1;
}

export function getenv(guest: Guest, name: string): string | undefined {
  const value = valueAddress(guest, encodeUtf8(name));
  return value === 0 ? undefined : guest.memory.cString(value);
}

export function environment(guest: Guest): Record<string, string> {
  const pairs = entries(guest).map((entry) => /^([^=]*)=?(.*)$/s.exec(guest.memory.cString(entry)) ?? []);
  // The first of two entries with one name is the one that `getenv` finds.
  return Object.fromEntries(pairs.reverse().map(([, name, value]) => [name, value]));
}

const ownArray = guestState(() => ({ address: 0 }));

/** Replaces or adds a variable's entry, or removes it when there is none. */
function update(guest: Guest, name: ByteString, entry?: Address): number {
  if (name === "" || name.includes("=")) return fail(guest, "EINVAL");
  const { heap, memory } = guest;
  const before = entries(guest);
  const position = before.findIndex((candidate) => isNamed(guest, candidate, name));
  const after = before.filter((candidate) => !isNamed(guest, candidate, name));
  if (entry !== undefined) after.splice(position < 0 ? after.length : position, 0, entry);

  const environ = programVariable(guest, "environ");
  const array = memory.pointer(environ);
  if (array !== 0 && after.length <= before.length) {
    for (const [index, pointer] of [...after, 0].entries()) memory.setPointer(array + 8 * index, pointer);
    return 0;
  }
  const own = ownArray(guest);
  if (own.address === array) heap.free(array);
  own.address = allocatePointers(guest, after);
  memory.setPointer(environ, own.address);
  return 0;
}

function variable(name: ProgramVariableName): Exports[string] {
  return hostSymbol((guest) => programVariable(guest, name));
}

function getter(name: ProgramVariableName): Exports[string] {
  return hostFunction([], ptr, (guest) => programVariable(guest, name));
}

/** The environment of `<stdlib.h>`, and `<crt_externs.h>`. */
export const environmentHeader: Exports = {
  NXArgc: variable("argc"),
  NXArgv: variable("argv"),
  environ: variable("environ"),
  __progname: variable("progname"),
  _NSGetArgc: getter("argc"),
  _NSGetArgv: getter("argv"),
  _NSGetEnviron: getter("environ"),
  _NSGetProgname: getter("progname"),
  _NSGetMachExecuteHeader: getter("header"),

  getprogname: hostFunction([], ptr, (guest) => guest.memory.pointer(programVariable(guest, "progname"))),
  setprogname: hostFunction([ptr], none, (guest, path) => {
    const name = readText(guest.memory, path).replace(/^.*\//s, "");
    guest.memory.setPointer(programVariable(guest, "progname"), constantText(guest, name));
  }),

  getenv: hostFunction([ptr], ptr, (guest, name) =>
    name === 0 ? 0 : valueAddress(guest, readText(guest.memory, name)),
  ),
  setenv: hostFunction([ptr, ptr, int], int, (guest, nameAt, value, overwrite) => {
    if (nameAt === 0) return fail(guest, "EINVAL");
    const name = readText(guest.memory, nameAt);
    if (!overwrite && valueAddress(guest, name) !== 0) return 0;
    return update(guest, name, constantText(guest, `${name}=${readText(guest.memory, value)}`));
  }),
  putenv: hostFunction([ptr], int, (guest, entry) => {
    const text = entry === 0 ? "" : readText(guest.memory, entry);
    return update(guest, text.slice(0, Math.max(text.indexOf("="), 0)), entry);
  }),
  unsetenv: hostFunction([ptr], int, (guest, name) =>
    name === 0 ? fail(guest, "EINVAL") : update(guest, readText(guest.memory, name)),
  ),
};
