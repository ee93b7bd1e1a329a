import { FileError } from "@premain/phase/guest";
import { FixedDirectory } from "./fixed.ts";
import { INSTALLED, type NodeStatus, type OpenNode, TreeNode } from "./node.ts";

/** Swallows what is written, and reads as `produce` says. */
class CharacterDevice extends TreeNode {
  readonly kind = "device";
  readonly #produce: (buffer: Uint8Array) => number;

  constructor(produce: (buffer: Uint8Array) => number) {
    super();
    this.#produce = produce;
  }

  status(): NodeStatus {
    return { ...INSTALLED, permissions: 0o666, identity: this, size: 0 };
  }

  bytes(): Uint8Array {
    if (this.#produce(new Uint8Array(1)) > 0) throw new FileError("EFBIG");
    return new Uint8Array();
  }

  override open(write: boolean): OpenNode {
    return { ...super.open(write), read: this.#produce, write() {}, truncate() {} };
  }
}

/** `/dev`. */
export function deviceTree(fillRandom: (bytes: Uint8Array) => void): TreeNode {
  const random = (buffer: Uint8Array): number => {
    fillRandom(buffer);
    return buffer.length;
  };
  const directory = new FixedDirectory();
  directory.entries.set("null", new CharacterDevice(() => 0));
  directory.entries.set("zero", new CharacterDevice((buffer) => buffer.fill(0).length));
  directory.entries.set("random", new CharacterDevice(random));
  directory.entries.set("urandom", new CharacterDevice(random));
  return directory;
}
