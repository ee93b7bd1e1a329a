import { type Branches, BranchKind, type BranchSink } from "@premain/phase/guest";
import type { Routine, Routines } from "./routines.ts";

/** Past these, a callee's instructions are charged to its caller. */
const MAX_DEPTH = 200;
const MAX_NODES = 1_000_000;

/** A function, or a span, as reached along one path. */
export class TreeNode {
  readonly routine: Routine;
  readonly parent: TreeNode | undefined;
  readonly depth: number;
  count = 0;
  ownInstructions = 0;
  children: Map<Routine, TreeNode> | undefined;
  lastChild: TreeNode | undefined;

  constructor(routine: Routine, parent?: TreeNode) {
    this.routine = routine;
    this.parent = parent;
    this.depth = parent ? parent.depth + 1 : 0;
    if (!parent) return;
    parent.children ??= new Map();
    parent.children.set(routine, this);
  }
}

/** A call that has not returned. Frames are reused, so that a call allocates nothing. */
class Frame {
  readonly below: Frame | undefined;
  above: Frame | undefined;
  /** What is running, which a tail call changes. It is absent for a span, which only an event ends. */
  routine: Routine | undefined;
  node: TreeNode;
  /** Where a tail call from the system's code, or from a stub, puts its callee. */
  caller: TreeNode;
  sp = Number.POSITIVE_INFINITY;
  returnsTo = -1;

  constructor(node: TreeNode, below?: Frame) {
    this.node = node;
    this.caller = node;
    this.below = below;
  }
}

function spanRoutine(name: string, image?: string): Routine {
  return { name, image, kind: "own", start: -1, entered: true };
}

/** Follows every thread's branches, and charges each instruction to a node of that thread's call tree. */
export class CallTracker implements BranchSink {
  /** The target's functions, in the order that they were first called. */
  readonly entered: Routine[] = [];
  readonly roots = new Map<number, TreeNode>();
  readonly #routines: Routines;
  readonly #instructionsNow: () => number;
  readonly #suspended = new Map<number, Frame>();
  #thread = 1;
  #top: Frame;
  #charged = 0;
  #nodes = 0;

  constructor(routines: Routines, instructionsNow: () => number) {
    this.#routines = routines;
    this.#instructionsNow = instructionsNow;
    this.#top = this.#startThread(1);
  }

  /** The innermost of the target's functions that is running, within the innermost span. */
  get running(): Routine | undefined {
    let { node } = this.#top;
    while (node.routine.kind === "system" && node.parent) node = node.parent;
    return node.routine.start < 0 ? undefined : node.routine;
  }

  branches(batch: Branches): void {
    for (let index = 0; index < batch.length; index++) {
      const kind = batch.kind(index);
      const target = batch.target(index);
      if (kind === BranchKind.return) {
        this.#charge(batch.instructions(index));
        const top = this.#top;
        if (top.returnsTo === target && top.below) this.#top = top.below;
        else this.#unwindTo(batch.sp(index));
        continue;
      }
      const callee = this.#routines.at(target);
      const running = this.#top.routine;
      if (kind === BranchKind.jump && callee === running) continue;
      this.#charge(batch.instructions(index));
      const sp = batch.sp(index);
      if (kind === BranchKind.jump) this.#tailCall(callee, target);
      else if (running?.kind !== "system" || sp < this.#top.sp)
        this.#call(callee, sp, batch.source(index) + 4);
      // The system goes on with no frame of its own: into a method, or at an exception's landing pad.
      else if (target === callee.start || callee.kind === "stub") this.#tailCall(callee, target);
      else this.#unwindTo(sp);
    }
  }

  switched(thread: number): void {
    this.settle();
    this.#suspended.set(this.#thread, this.#top);
    this.#thread = thread;
    this.#top = this.#suspended.get(thread) ?? this.#startThread(thread);
  }

  /** Gives the span a node of its own. */
  begin(name: string, image?: string): TreeNode {
    this.settle();
    const { node } = this.#top;
    const span = new TreeNode(spanRoutine(name, image), node.depth < MAX_DEPTH ? node : node.parent);
    span.count = 1;
    this.#push(undefined, span, Number.POSITIVE_INFINITY, -1);
    return span;
  }

  end(): void {
    this.settle();
    this.#unwindTo(Number.POSITIVE_INFINITY);
    this.#top = this.#top.below ?? this.#top;
  }

  /** What this thread runs from now on is left out of the trees that are open. */
  detach(): void {
    this.settle();
    for (let frame: Frame | undefined = this.#top; frame; frame = frame.below) {
      frame.node = new TreeNode(frame.node.routine);
      frame.caller = frame.node;
    }
  }

  /** Charges the instructions since the last branch. */
  settle(): void {
    this.#charge(this.#instructionsNow());
  }

  #charge(instructions: number): void {
    this.#top.node.ownInstructions += instructions - this.#charged;
    this.#charged = instructions;
  }

  #startThread(thread: number): Frame {
    const root = new TreeNode(spanRoutine(`thread ${thread}`));
    this.roots.set(thread, root);
    return new Frame(root);
  }

  #call(callee: Routine, sp: number, returnsTo: number): void {
    const caller = this.#top.node;
    this.#push(callee, this.#enter(caller, callee), sp, returnsTo);
    this.#top.caller = caller;
  }

  #push(routine: Routine | undefined, node: TreeNode, sp: number, returnsTo: number): void {
    const below = this.#top;
    below.above ??= new Frame(node, below);
    const frame = below.above;
    frame.routine = routine;
    frame.node = node;
    frame.sp = sp;
    frame.returnsTo = returnsTo;
    this.#top = frame;
  }

  /** The callee shows under the target's function that jumped to it, as it does in the source. */
  #tailCall(callee: Routine, target: number): void {
    const frame = this.#top;
    const { routine } = frame;
    if (!routine) return;
    const isOwn = routine.kind === "own" || routine.kind === "guessed";
    if (isOwn && callee.kind === "guessed") return;
    frame.routine = callee;
    // A system function's quick part goes on in its slow part.
    if (routine.kind === "system" && callee.name === routine.name) return;
    if (isOwn) frame.caller = frame.node;
    // Functions that jump to one another in a loop do not nest.
    for (
      let node: TreeNode | undefined = frame.caller;
      node && node !== frame.below?.node;
      node = node.parent
    ) {
      if (node.routine !== callee) continue;
      if (target === callee.start) node.count++;
      frame.node = node;
      return;
    }
    frame.node = this.#enter(frame.caller, callee);
  }

  /** Drops the calls that were made at or below a stack address. */
  #unwindTo(sp: number): void {
    while (this.#top.routine && this.#top.sp <= sp && this.#top.below) this.#top = this.#top.below;
  }

  #enter(caller: TreeNode, callee: Routine): TreeNode {
    if (callee.kind === "stub") return caller;
    if (!callee.entered) {
      callee.entered = true;
      if (callee.kind !== "system") this.entered.push(callee);
    }
    let node = caller.routine === callee ? caller : caller.lastChild;
    if (node?.routine !== callee) {
      node = caller.children?.get(callee);
      if (!node && (caller.depth >= MAX_DEPTH || this.#nodes++ >= MAX_NODES)) return caller;
      node ??= new TreeNode(callee, caller);
      caller.lastChild = node;
    }
    node.count++;
    return node;
  }
}
