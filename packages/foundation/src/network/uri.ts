import { isAscii } from "../strings/encodings.ts";

/** The parts of a URI reference, still percent-encoded. A part that is absent is `undefined`, not empty. */
export interface Uri {
  readonly scheme?: string;
  readonly user?: string;
  readonly password?: string;
  readonly host?: string;
  readonly port?: string;
  readonly path: string;
  readonly query?: string;
  readonly fragment?: string;
}

/** Foundation follows RFC 3986. The WHATWG rules of JavaScript's `URL` would change the text. */
const REFERENCE =
  /^(?:(?<scheme>[a-z][a-z\d+.-]*):)?(?:\/\/(?:(?<user>[^/?#:@]*)(?::(?<password>[^/?#@]*))?@)?(?<host>\[[^\]/]*\]|[^/?#:]*)(?::(?<port>\d*))?(?=[/?#]|$))?(?<path>[^?#]*)(?:\?(?<query>[^#]*))?(?:#(?<fragment>.*))?$/is;

export function parseUri(text: string): Uri {
  return { path: "", ...REFERENCE.exec(text)?.groups };
}

export function formatUri({ scheme, user, password, host, port, path, query, fragment }: Uri): string {
  const around = (before: string, part: string | undefined, after = ""): string =>
    part === undefined ? "" : before + part + after;
  const credentials = around("", user === undefined ? undefined : user + around(":", password), "@");
  return (
    around("", scheme, ":") +
    around(`//${credentials}`, host, around(":", port)) +
    path +
    around("?", query) +
    around("#", fragment)
  );
}

function removeDotSegments(path: string): string {
  const segments: string[] = [];
  const given = path.split("/");
  for (const [index, segment] of given.entries()) {
    if (segment === ".." && segments.length > (path.startsWith("/") ? 1 : 0)) segments.pop();
    if (segment !== "." && segment !== "..") segments.push(segment);
    else if (index === given.length - 1) segments.push("");
  }
  return segments.join("/");
}

export function normalizeUri(uri: Uri): Uri {
  return { ...uri, path: removeDotSegments(uri.path) };
}

/** RFC 3986, section 5.2. */
export function resolveUri(reference: Uri, base: Uri): Uri {
  const { path, query, fragment } = reference;
  if (reference.scheme !== undefined) return reference;
  if (reference.host !== undefined) return normalizeUri({ ...reference, scheme: base.scheme });
  if (path === "") return { ...base, query: query ?? base.query, fragment };
  const folder =
    base.host !== undefined && base.path === "" ? "/" : base.path.slice(0, base.path.lastIndexOf("/") + 1);
  return normalizeUri({ ...base, path: path.startsWith("/") ? path : folder + path, query, fragment });
}

export function percentEncode(text: string, isAllowed: (character: string) => boolean): string {
  const encode = (character: string): string =>
    Buffer.from(character).toString("hex").toUpperCase().replace(/../g, "%$&");
  return text.replace(/./gsu, (character) =>
    isAscii(character) && isAllowed(character) ? character : encode(character),
  );
}

/** `undefined` for a bad escape, or bytes that are not UTF-8. */
export function percentDecode(text: string | undefined): string | undefined {
  try {
    return text && decodeURIComponent(text);
  } catch {
    return undefined;
  }
}

/** Escapes what may stand nowhere in a URI. */
export function escapeInvalid(text: string): string {
  return text.replace(/[^\w\-.~:/?#[\]@!$&'()*+,;=%]|%(?![\da-fA-F]{2})/gu, (character) =>
    percentEncode(character, () => false),
  );
}
