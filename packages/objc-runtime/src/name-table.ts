import type { NameList, NameTable } from "@premain/phase";

export function joinNames(names: readonly string[]): NameList {
  return [...names, ""].join("\0");
}

/** FNV-1a, over UTF-16 code units. */
function hash(name: string): number {
  let value = 0x811c_9dc5;
  for (let index = 0; index < name.length; index++)
    value = Math.imul(value ^ name.charCodeAt(index), 0x0100_0193);
  return value >>> 1;
}

/** The names must differ from each other. */
export function buildNameTable(names: readonly string[]): NameTable {
  const starts = new Uint32Array(names.length + 1);
  const slots = new Uint32Array(names.length * 2 + 1);
  for (let index = 0; index < names.length; index++) {
    starts[index + 1] = starts[index] + names[index].length + 1;
    let slot = hash(names[index]) % slots.length;
    while (slots[slot] !== 0) slot = (slot + 1) % slots.length;
    slots[slot] = index + 1;
  }
  return { names: joinNames(names), starts, slots };
}

export function nameCount({ starts }: NameTable): number {
  return starts.length - 1;
}

export function nameAt({ names, starts }: NameTable, index: number): string {
  return names.slice(starts[index], starts[index + 1] - 1);
}

export function indexOfName(table: NameTable, name: string): number | undefined {
  const { slots } = table;
  for (let slot = hash(name) % slots.length; slots[slot] !== 0; slot = (slot + 1) % slots.length) {
    if (nameAt(table, slots[slot] - 1) === name) return slots[slot] - 1;
  }
  return undefined;
}
