import * as fs from "node:fs";
import { isAbsolute, join } from "node:path";
import { InputError } from "@premain/phase";
import { type FileAttributes, FileError, type FileKind, ifPossible } from "@premain/phase/guest";
import { toGuestPath } from "../host-paths.ts";
import { isAscii, NameIndex } from "../names.ts";
import {
  applyAttributes,
  hostMode,
  ON_WINDOWS,
  onHost,
  openHostFile,
  stampOf,
  statusOf,
} from "./host-calls.ts";
import { type NodeStatus, type OpenNode, TreeNode } from "./node.ts";

/** Windows reads these as a separator, a stream, a device or another file's name. */
const SPECIAL_ON_WINDOWS = /[\\:*?"<>|]|[. ]$|^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|$)/i;

function isHostName(name: string): boolean {
  return !(ON_WINDOWS && SPECIAL_ON_WINDOWS.test(name));
}

function lstat(path: string): fs.BigIntStats | undefined {
  return onHost(() => fs.lstatSync(path, { bigint: true, throwIfNoEntry: false }));
}

/** Sockets, pipes and devices lead out of the file system, so the guest does not see them. */
function kindOf(stats: fs.BigIntStats): FileKind | undefined {
  if (stats.isFile()) return "file";
  if (stats.isDirectory()) return "directory";
  return stats.isSymbolicLink() ? "symlink" : undefined;
}

/** The names in each directory that has been searched loosely, by its host path. */
type Listings = Map<string, { modified: bigint | undefined; readonly names: NameIndex }>;

/** Something on the host, as it was when it was looked up. No component of its path is a symlink. */
export class HostNode extends TreeNode {
  readonly kind: FileKind;
  readonly path: string;
  readonly #stats: fs.BigIntStats;
  readonly #listings: Listings;

  private constructor(path: string, kind: FileKind, stats: fs.BigIntStats, listings: Listings) {
    super();
    this.kind = kind;
    this.path = path;
    this.#stats = stats;
    this.#listings = listings;
  }

  static at(path: string, listings: Listings = new Map()): HostNode | undefined {
    const stats = lstat(path);
    const kind = stats && kindOf(stats);
    return stats && kind && new HostNode(path, kind, stats, listings);
  }

  override current(): TreeNode | undefined {
    const now = HostNode.at(this.path, this.#listings);
    return now?.kind === this.kind && now.status().identity === this.status().identity ? now : undefined;
  }

  status(): NodeStatus {
    return statusOf(this.#stats);
  }

  override stamp(): string | undefined {
    return stampOf(this.#stats);
  }

  bytes(): Uint8Array {
    const buffer = onHost(() => fs.readFileSync(this.path));
    return new Uint8Array(buffer.buffer, buffer.byteOffset, buffer.length);
  }

  override linkTarget(): string {
    const target = onHost(() => fs.readlinkSync(this.path));
    if (!ON_WINDOWS) return target;
    return isAbsolute(target) ? toGuestPath(target) : target.replaceAll("\\", "/");
  }

  override child(name: string): TreeNode | undefined {
    const node = isHostName(name) ? HostNode.at(join(this.path, name), this.#listings) : undefined;
    return node && this.#isStoredAs(name) ? node : undefined;
  }

  /** The host may have found the file under another spelling. Only such a host needs the directory listed. */
  #isStoredAs(name: string): boolean {
    const otherCase = name === name.toLowerCase() ? name.toUpperCase() : name.toLowerCase();
    const isCertain =
      isAscii(name) && (otherCase === name || lstat(join(this.path, otherCase)) === undefined);
    if (isCertain || this.similarNames(name).includes(name)) return true;
    this.#listings.delete(this.path);
    const similar = this.similarNames(name);
    // None at all means that the directory can be searched but not listed.
    return similar.length === 0 || similar.includes(name);
  }

  override names(): string[] {
    return onHost(() => fs.readdirSync(this.path));
  }

  override similarNames(name: string): readonly string[] {
    let listing = this.#listings.get(this.path);
    if (listing?.modified !== this.#stats.mtimeNs) {
      listing = { modified: this.#stats.mtimeNs, names: new NameIndex(ifPossible(() => this.names()) ?? []) };
      this.#listings.set(this.path, listing);
    }
    return listing.names.similarTo(name);
  }

  /** Keeps a listing in step with the guest's own change, so that filling a directory takes linear time. */
  #noteChange(change: "add" | "delete", name: string): void {
    const listing = this.#listings.get(this.path);
    if (listing === undefined) return;
    listing.names[change](name);
    listing.modified = lstat(this.path)?.mtimeNs;
  }

  #create<T>(name: string, create: (path: string) => T): T {
    if (!isHostName(name)) throw new FileError("EINVAL");
    const result = onHost(() => create(join(this.path, name)));
    this.#noteChange("add", name);
    return result;
  }

  override open(write: boolean): OpenNode {
    if (this.kind === "file")
      return openHostFile(this.path, write ? fs.constants.O_RDWR : fs.constants.O_RDONLY);
    // Windows cannot open a directory, so this goes by path, and checks that the path still leads to it.
    const now = (): TreeNode | undefined => ifPossible(() => this.current());
    return {
      ...super.open(write),
      status: () => (now() ?? this).status(),
      setAttributes(attributes) {
        const directory = now();
        if (directory === undefined) throw new FileError("ENOENT");
        directory.setAttributes(attributes);
      },
    };
  }

  override createFile(name: string, permissions: number): OpenNode {
    const { O_RDWR, O_CREAT, O_EXCL } = fs.constants;
    return this.#create(name, (path) => openHostFile(path, O_RDWR | O_CREAT | O_EXCL, hostMode(permissions)));
  }

  override createDirectory(name: string, permissions: number): void {
    this.#create(name, (path) => fs.mkdirSync(path, hostMode(permissions)));
  }

  override createSymlink(name: string, target: string): void {
    if (ON_WINDOWS && /[\\:]/.test(target)) throw new FileError("EINVAL");
    this.#create(name, (path) => fs.symlinkSync(target, path));
  }

  override createLink(name: string, existing: HostNode): void {
    this.#create(name, (path) => fs.linkSync(existing.path, path));
  }

  override remove(name: string): void {
    const path = join(this.path, name);
    onHost(() => (lstat(path)?.isDirectory() ? fs.rmdirSync(path) : fs.unlinkSync(path)));
    this.#noteChange("delete", name);
  }

  override move(name: string, directory: HostNode, newName: string): void {
    directory.#create(newName, (path) => fs.renameSync(join(this.path, name), path));
    this.#noteChange("delete", name);
    // Listings go by path, and the paths below a directory have just changed hands.
    if (lstat(join(directory.path, newName))?.isDirectory()) this.#listings.clear();
  }

  override setAttributes(attributes: Partial<FileAttributes>): void {
    applyAttributes(
      attributes,
      this.status(),
      (mode) => {
        // The host would follow the link. Most keep no permissions for one.
        if (this.kind === "symlink") throw new FileError("ENOTSUP");
        fs.chmodSync(this.path, mode);
      },
      (accessed, modified) => fs.lutimesSync(this.path, accessed, modified),
    );
  }
}

const REASONS: Readonly<Record<string, string>> = {
  ENOENT: "no such file or folder",
  ENOTDIR: "no such file or folder",
  EACCES: "permission denied",
  EPERM: "permission denied",
  ELOOP: "its symlinks form a loop",
  EFBIG: "it is larger than 2 GiB",
};

/** For a file that premain itself needs and cannot read. */
export function unreadable(name: string, error: unknown): InputError {
  const { code, message } = error as NodeJS.ErrnoException;
  return new InputError(`Cannot read ${name}: ${REASONS[code ?? ""] ?? code ?? message}`);
}

/** A host folder or file that the user has named. Symlinks in that path, and no others, are followed. */
export function hostTree(hostPath: string): HostNode {
  let node: HostNode | undefined;
  try {
    node = HostNode.at(fs.realpathSync.native(hostPath));
  } catch (error) {
    throw unreadable(hostPath, error);
  }
  if (node === undefined)
    throw new InputError(`Cannot read ${hostPath}: it is not a regular file or a folder`);
  return node;
}
