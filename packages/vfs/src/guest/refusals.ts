import { existsSync } from "node:fs";
import { posix } from "node:path";
import { isWithin, toHostPath } from "../host-paths.ts";

const MAX_KEPT = 256;

/** The latest paths that the guest was refused. The host is asked about them only when someone looks. */
export class Refusals {
  readonly #paths = new Set<string>();

  note(path: string): void {
    const normal = posix.resolve("/", path);
    if (normal === "/" || isWithin(normal, "/dev")) return;
    this.#paths.delete(normal);
    this.#paths.add(normal);
    const [oldest] = this.#paths;
    if (this.#paths.size > MAX_KEPT) this.#paths.delete(oldest);
  }

  /** Oldest first. */
  existingOnHost(): string[] {
    return [...this.#paths].filter((path) => existsSync(toHostPath(path) ?? ""));
  }
}
