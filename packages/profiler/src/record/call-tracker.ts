import { type Branches, BranchKind, type BranchSink } from "@premain/phase/guest";
import type { Routine, Routines } from "./routines.ts";

/** Past these, a callee's instructions are charged to its caller. */
const MAX_DEPTH = 200;
const MAX_PATHS = 1_000_000;

/** A function, or a span, as reached along one path. */
export class TreeNode {
  readonly routine: Routine;
  readonly parent: TreeNode | undefined;
  readonly depth: number;
  count = 0;
  ownInstructions = 0;
  /** Its children, and the ancestors that it calls again. */
  callees: Map<Routine, TreeNode> | undefined;
  lastCallee: TreeNode | undefined;

  constructor(routine: Routine, parent?: TreeNode) {
    this.routine = routine;
    this.parent = parent;
    this.depth = parent ? parent.depth + 1 : 0;
    parent?.link(this);
  }

  get children(): TreeNode[] {
    return [...(this.callees?.values() ?? [])].filter(({ parent }) => parent === this);
  }

  link(callee: TreeNode): void {
    this.callees ??= new Map();
    this.callees.set(callee.routine, callee);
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

  /** The frame of a call that this one makes. */
  push(routine: Routine | undefined, node: TreeNode, sp: number, returnsTo: number): Frame {
    this.above ??= new Frame(node, this);
    const frame = this.above;
    frame.routine = routine;
    frame.node = node;
    frame.caller = this.node;
    frame.sp = sp;
    frame.returnsTo = returnsTo;
    return frame;
  }

  /** The frame that is left without the calls that were made at or below a stack address. */
  unwindTo(sp: number): Frame {
    let frame: Frame = this;
    while (frame.routine && frame.sp <= sp && frame.below) frame = frame.below;
    return frame;
  }
}

function spanRoutine(name: string, image?: string): Routine {
  return { name, image, kind: "span", start: -1, entered: true };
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
  #paths = 0;

  constructor(routines: Routines, instructionsNow: () => number) {
    this.#routines = routines;
    this.#instructionsNow = instructionsNow;
    this.#top = this.#startThread(1);
  }

  /** The innermost of the target's functions that is running, within the innermost span. */
  get running(): Routine | undefined {
    let { node } = this.#top;
    while (node.routine.kind === "system" && node.parent) node = node.parent;
    return node.routine.kind === "span" ? undefined : node.routine;
  }

  /** Runs for every call and return, so it keeps its state in local variables. */
  branches(batch: Branches): void {
    const { jump, return: returning } = BranchKind;
    const routines = this.#routines;
    let top = this.#top;
    let charged = this.#charged;
    for (let index = 0, { length } = batch; index < length; index++) {
      const instructions = batch.instructions(index);
      top.node.ownInstructions += instructions - charged;
      charged = instructions;
      const kind = batch.kind(index);
      const target = batch.target(index);
      if (kind === returning) {
        top = top.returnsTo === target && top.below ? top.below : top.unwindTo(batch.sp(index));
        continue;
      }
      const callee = routines.at(target);
      if (kind === jump) {
        if (callee !== top.routine) this.#tailCall(top, callee, target);
        continue;
      }
      const sp = batch.sp(index);
      if (sp < top.sp || top.routine?.kind !== "system")
        top = top.push(callee, this.#enter(top.node, callee, true), sp, batch.source(index) + 4);
      // The system goes on with no frame of its own: into a method, or at an exception's landing pad.
      else if (target === callee.start || callee.kind === "stub") this.#tailCall(top, callee, target);
      else top = top.unwindTo(sp);
    }
    this.#top = top;
    this.#charged = charged;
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
    this.#top = this.#top.push(undefined, span, Number.POSITIVE_INFINITY, -1);
    return span;
  }

  end(): void {
    this.settle();
    const span = this.#top.unwindTo(Number.POSITIVE_INFINITY);
    this.#top = span.below ?? span;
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
    const instructions = this.#instructionsNow();
    this.#top.node.ownInstructions += instructions - this.#charged;
    this.#charged = instructions;
  }

  #startThread(thread: number): Frame {
    const root = new TreeNode(spanRoutine(`thread ${thread}`));
    this.roots.set(thread, root);
    return new Frame(root);
  }

  /** The callee shows under the target's function that jumped to it, as it does in the source. */
  #tailCall(frame: Frame, callee: Routine, target: number): void {
    const { routine } = frame;
    if (!routine) return;
    const isOwn = routine.kind === "own" || routine.kind === "guessed";
    if (isOwn && callee.kind === "guessed") return;
    frame.routine = callee;
    // A system function's quick part goes on in its slow part.
    if (routine.kind === "system" && callee.name === routine.name) return;
    if (isOwn) frame.caller = frame.node;
    frame.node = this.#enter(frame.caller, callee, target === callee.start);
  }

  /** A jump back from a function's cold part is not a call of it. */
  #enter(caller: TreeNode, callee: Routine, isCall: boolean): TreeNode {
    let node = caller.lastCallee;
    if (node?.routine !== callee) {
      if (callee.kind === "stub") return caller;
      node = caller.callees?.get(callee) ?? this.#firstCall(caller, callee);
      if (!node) return caller;
      caller.lastCallee = node;
    }
    if (isCall) node.count++;
    return node;
  }

  #firstCall(caller: TreeNode, callee: Routine): TreeNode | undefined {
    if (!callee.entered && callee.kind !== "system") this.entered.push(callee);
    callee.entered = true;
    if (this.#paths++ >= MAX_PATHS) return undefined;
    // Recursion goes back to the node that the function already has in this span.
    let running: TreeNode | undefined = callee.kind === "system" ? undefined : caller;
    while (running && running.routine !== callee)
      running = running.routine.kind === "span" ? undefined : running.parent;
    if (running) caller.link(running);
    return running ?? (caller.depth < MAX_DEPTH ? new TreeNode(callee, caller) : undefined);
  }
}
