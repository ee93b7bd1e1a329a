import { FileError } from "@premain/phase/guest";
import { Entries } from "../names.ts";
import { INSTALLED, type NodeStatus, TreeNode } from "./node.ts";

export interface FixedContents {
  readonly size: number;
  /** Called when the bytes are first needed. */
  load(): Uint8Array;
  readonly stamp?: string;
}

/** A read-only file or symlink that is not a file of the host, such as an entry of an archive. */
export class FixedFile extends TreeNode {
  readonly kind: "file" | "symlink";
  readonly #contents: FixedContents;
  #bytes?: Uint8Array;

  constructor(kind: "file" | "symlink", contents: FixedContents) {
    super();
    this.kind = kind;
    this.#contents = contents;
  }

  status(): NodeStatus {
    return { ...INSTALLED, identity: this, size: this.#contents.size };
  }

  bytes(): Uint8Array {
    this.#bytes ??= this.#contents.load();
    return this.#bytes;
  }

  override stamp(): string | undefined {
    return this.#contents.stamp;
  }
}

/** A directory that its maker fills and that the guest cannot change. */
export class FixedDirectory extends TreeNode {
  readonly kind = "directory";
  readonly entries: Entries<TreeNode> = new Entries();

  status(): NodeStatus {
    return { ...INSTALLED, identity: this, size: 0 };
  }

  bytes(): never {
    throw new FileError("EISDIR");
  }

  override child(name: string): TreeNode | undefined {
    return this.entries.get(name);
  }

  override names(): Iterable<string> {
    return this.entries.names();
  }

  override similarNames(name: string): readonly string[] {
    return this.entries.similarNames(name);
  }
}
