import {
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { DIGEST_SIZE, digest } from "./digest.ts";
import { decode, encode } from "./encoding.ts";

/** Past either limit, the closures that were used longest ago are deleted. */
const MAX_CACHE_BYTES = 256 * 1024 * 1024;
export const MAX_CLOSURES = 512;

/** Only files named like this are ever deleted, whatever else the folder holds. */
const OURS = /^[0-9a-f]{32}\.closure(\.[0-9a-z]+\.partial)?$/;

/** A problem with the cache. It slows a launch and never fails one. */
export class CacheUnusable extends Error {}

/** A container's user may have no home folder. */
function homeFolder(): string {
  try {
    return homedir();
  } catch {
    return tmpdir();
  }
}

function defaultCacheDir(): string {
  const { PREMAIN_CACHE_DIR, XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  if (PREMAIN_CACHE_DIR) return PREMAIN_CACHE_DIR;
  if (process.platform === "win32" && LOCALAPPDATA) return join(LOCALAPPDATA, "premain", "Cache");
  if (process.platform === "darwin") return join(homeFolder(), "Library", "Caches", "premain");
  return join(XDG_CACHE_HOME || join(homeFolder(), ".cache"), "premain");
}

/** Closure files: a SHA-256 digest, then the encoded data. */
export class ClosureStore {
  readonly folder: string;

  constructor(cacheDir: string = defaultCacheDir()) {
    // A folder of our own, so that its mode is ours to choose even inside a shared one.
    this.folder = join(resolve(cacheDir), `closures-${process.getuid?.() ?? "user"}`);
  }

  pathFor(hostPath: string): string {
    return join(this.folder, `${digest(realpathSync(hostPath)).toString("hex", 0, 16)}.closure`);
  }

  /** Gives `undefined` when there is no such file. */
  read(path: string): unknown {
    const bytes = this.#guarded("read", () => {
      if (!statSync(path, { throwIfNoEntry: false })) return undefined;
      this.#requirePrivate();
      return readFileSync(path);
    });
    if (bytes === undefined) return undefined;
    const body = bytes.subarray(DIGEST_SIZE);
    if (!digest(body).equals(bytes.subarray(0, DIGEST_SIZE)))
      throw new CacheUnusable("the stored closure is damaged");
    return this.#guarded("decoded", () => decode(body));
  }

  /** Marks a closure as recently used. A read-only cache stays as it is. */
  touch(path: string): void {
    try {
      utimesSync(path, new Date(), new Date());
    } catch {
      // It only affects which closure is evicted first.
    }
  }

  /** Writes a whole file or none, so that racing launches read either the old closure or the new one. */
  write(path: string, closure: unknown): void {
    this.#guarded("written", () => {
      const body = encode(closure);
      if (body.length > MAX_CACHE_BYTES)
        throw new CacheUnusable("the closure is larger than the cache's limit");
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      this.#requirePrivate();
      const partial = `${path}.${Math.random().toString(36).slice(2)}.partial`;
      try {
        writeFileSync(partial, Buffer.concat([digest(body), body]), { mode: 0o600, flag: "wx" });
        renameSync(partial, path);
      } finally {
        rmSync(partial, { force: true });
      }
      this.#evict();
    });
  }

  /** Says how many closures it deleted. */
  clear(): number {
    return this.#guarded("cleared", () => {
      const paths = statSync(this.folder, { throwIfNoEntry: false }) ? this.#ownFiles() : [];
      for (const path of paths) rmSync(path, { force: true });
      return paths.length;
    });
  }

  #ownFiles(): string[] {
    return readdirSync(this.folder)
      .filter((name) => OURS.test(name))
      .map((name) => join(this.folder, name));
  }

  #evict(): void {
    const files = this.#ownFiles().flatMap((path) => {
      const stats = statSync(path, { throwIfNoEntry: false });
      return stats ? [{ path, size: stats.size, used: stats.mtimeMs }] : [];
    });
    let total = 0;
    for (const [rank, { path, size }] of files.sort((a, b) => b.used - a.used).entries()) {
      total += size;
      if (total > MAX_CACHE_BYTES || rank >= MAX_CLOSURES) rmSync(path, { force: true });
    }
  }

  /** A closure decides what a launch links, so one that another user could have written is never read. */
  #requirePrivate(): void {
    if (!process.getuid) return;
    const { uid, mode } = statSync(this.folder);
    if (uid !== process.getuid() || mode & 0o022)
      throw new CacheUnusable(`other users can write to ${this.folder}`);
  }

  #guarded<T>(verb: string, work: () => T): T {
    try {
      return work();
    } catch (error) {
      if (error instanceof CacheUnusable) throw error;
      throw new CacheUnusable(
        `the cache cannot be ${verb}: ${error instanceof Error ? error.message : error}`,
      );
    }
  }
}
