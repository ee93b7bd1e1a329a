import { alignUp, type HostFunction, varargs } from "@premain/phase/guest";

/** A modelled method's type encoding, with the frame offsets that a compiler writes. */
export function encodeSignature({ parameters, returns }: HostFunction): string {
  let offset = 0;
  let encoded = "";
  for (const { encoding, size } of parameters) {
    if (encoding === varargs.encoding) break;
    encoded += `${encoding}${offset}`;
    offset += alignUp(size, 4);
  }
  return `${returns.encoding}${offset}${encoded}`;
}

/** The return type and then each argument's type, without frame offsets. */
export function splitSignature(signature: string): string[] {
  const types: string[] = [];
  let type = "";
  let depth = 0;
  // A token is a quoted name, an object type with what follows it, a bit field, a number or one character.
  for (const [token] of signature.matchAll(/"[^"]*"|@\?<|@\?|@"[^"]*"|b\d+|[+-]?\d+|./gs)) {
    if (depth === 0 && /^[+-]?\d/.test(token)) continue;
    type += token;
    if (/^([{[(]|@\?<)$/.test(token)) depth++;
    else if (/^[}\])>]$/.test(token)) depth = Math.max(0, depth - 1);
    // Qualifiers and pointers belong to the type that follows.
    if (depth > 0 || /^[rnNoORVAj^]$/.test(token)) continue;
    types.push(type);
    type = "";
  }
  return types;
}

export interface PropertyAttribute {
  readonly name: string;
  readonly value: string;
}

/** Reads `T@"NSString",C,N,V_title`. A name of more than one letter is quoted. */
export function parseAttributes(attributes: string): PropertyAttribute[] {
  return [...attributes.matchAll(/(?:"([^",]*)"|([^,]))([^,]*)/g)].map(([, quoted, letter, value]) => ({
    name: quoted ?? letter,
    value,
  }));
}

export function formatAttributes(attributes: readonly PropertyAttribute[]): string {
  return attributes.map(({ name, value }) => (name.length > 1 ? `"${name}"` : name) + value).join(",");
}
