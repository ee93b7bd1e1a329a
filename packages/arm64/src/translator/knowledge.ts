import type { Flags } from "../semantics/flags.ts";
import type { Type, Value } from "../wasm/value.ts";
import type { LoopPlan } from "./analysis.ts";

/** A register's value, as a distance from some unknown value that `root` names. */
export interface Origin {
  readonly root: object | number;
  readonly offset: number;
}

/** Permissions that were checked for a range around a root. Later accesses can still widen the range. */
export interface Check {
  readonly root: object | number;
  readonly writable: boolean;
  /** Tries to include these distances from the root. */
  cover(start: number, end: number): boolean;
}

const NOTHING: readonly undefined[] = new Array(64).fill(undefined);

/** What is known on every path to one point of a region. Vector registers are numbered from 32. */
export class Knowledge {
  /** The type of the local that holds each register, if one does. */
  readonly held: (Type | undefined)[];
  /** The vector registers that are held as a scalar and are zero above it. */
  zeroExtended: number;
  readonly constants: (Value | undefined)[];
  readonly origins: (Origin | undefined)[];
  checks: readonly Check[];
  /** Nothing if they are only in memory. */
  flags: Flags | undefined;
  flagsAreStored: boolean;
  hasDefaultFpcr: boolean;
  /** Instructions that have run but have not been taken from the fuel. */
  unpaid: number;
  /** The register that holds the result of the last RBIT. This lasts only within a node. */
  mirrored: { readonly register: number; readonly type: Type } | undefined;

  /** A copy of `source`, or else nothing known. */
  constructor(source?: Knowledge) {
    this.held = (source?.held ?? NOTHING).slice();
    this.zeroExtended = source?.zeroExtended ?? 0;
    this.constants = (source?.constants ?? NOTHING).slice(0, 32);
    this.origins = (source?.origins ?? NOTHING).slice(0, 32);
    this.checks = source?.checks ?? [];
    this.flags = source?.flags;
    this.flagsAreStored = source?.flagsAreStored ?? true;
    this.hasDefaultFpcr = source?.hasDefaultFpcr ?? false;
    this.unpaid = source?.unpaid ?? 0;
  }

  /** Keeps only what also holds on another path. */
  meet(other: Knowledge): void {
    for (let register = 0; register < 32; register++) {
      if (this.held[register] !== other.held[register]) this.held[register] = undefined;
      if (this.held[32 + register] !== other.held[32 + register]) this.held[32 + register] = undefined;
      if (this.constants[register] !== other.constants[register]) this.constants[register] = undefined;
      if (this.origins[register] !== other.origins[register]) this.origins[register] = undefined;
    }
    this.zeroExtended &= other.zeroExtended;
    if (this.checks !== other.checks)
      this.checks = this.checks.filter((check) => other.checks.includes(check));
    if (this.flags !== other.flags) this.flags = undefined;
    this.hasDefaultFpcr &&= other.hasDefaultFpcr;
  }

  /** Keeps only what holds on every iteration of a loop. */
  enterLoop({ held, writesX, makesCalls }: LoopPlan): void {
    this.held.fill(undefined);
    for (const [register, type] of held) this.held[register] = type;
    for (let register = 0; register < 32; register++) {
      if (!makesCalls && !(writesX & (1 << register))) continue;
      this.constants[register] = undefined;
      this.origins[register] = undefined;
    }
    if (makesCalls) this.checks = [];
    this.hasDefaultFpcr &&= !makesCalls;
    this.zeroExtended = 0;
    this.flags = undefined;
  }
}
