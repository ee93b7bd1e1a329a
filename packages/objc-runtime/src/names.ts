import type { PlannedLoad } from "@premain/phase";

/** `Module.Name` for a top-level Swift class or protocol. The runtime leaves any other name as it is stored. */
export function displayName(stored: string): string {
  const match = /^_Tt(?:C(.+)|P(.+)_)$/.exec(stored);
  if (!match) return stored;
  // The lengths count bytes.
  let rest = new TextEncoder().encode((match[1] ?? match[2]).replace(/^s/, "5Swift"));
  const utf8 = new TextDecoder();
  const parts: string[] = [];
  while (rest.length > 0 && parts.length < 2) {
    const digits = /^[1-9]\d*/.exec(utf8.decode(rest))?.[0] ?? "";
    const end = digits.length + Number(digits);
    if (!digits || end > rest.length) return stored;
    parts.push(utf8.decode(rest.subarray(digits.length, end)));
    rest = rest.subarray(end);
  }
  return parts.length === 2 && rest.length === 0 ? parts.join(".") : stored;
}

/** As a backtrace shows it. `method` is a selector with `-` or `+` in front. */
export function methodName(method: string, className: string, category?: string): string {
  return `${method[0]}[${className}${category === undefined ? "" : `(${category})`} ${method.slice(1)}]`;
}

export function loadMethod(className: string, category?: string): PlannedLoad {
  return {
    kind: category === undefined ? "class-load" : "category-load",
    name: methodName("+load", className, category),
  };
}
