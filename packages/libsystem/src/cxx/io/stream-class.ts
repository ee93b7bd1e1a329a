// The stream classes have `basic_ios` as a virtual base, so each needs a group of vtables and a table of them (a VTT).
import {
  type Address,
  type Exports,
  type Guest,
  type GuestTask,
  hostFunction,
  hostSymbol,
  loader,
  long,
  none,
  ptr,
} from "@premain/phase/guest";
import { deallocate } from "../abi/allocation.ts";
import { BaseFlag, CxxClass, table } from "../abi/classes.ts";
import { type Members, returningThis, type Scope } from "../abi/mangling.ts";
import { Ios, VIRTUAL_BASE_OFFSET } from "./ios.ts";
import { basicIos } from "./ios-header.ts";

/** The offset of the virtual base, the offset to the top, the `type_info`, and two destructors. */
const VTABLE_WORDS = 5;
const ADDRESS_POINT = 24;
/** Where the `ostream` lies in an `iostream`. */
const SECOND_BASE = 16;

export interface StreamOptions {
  /** With none, the class derives straight from `basic_ios`. A second is an `iostream`'s `ostream`. */
  readonly bases?: readonly StreamClass[];
  /** The size without the virtual base, and without the buffer. */
  readonly size: number;
  /** The stream buffer that it holds as its one member. */
  readonly buffer?: { readonly kind: CxxClass; readonly size: number };
  readonly members?: Members;
}

export class StreamClass {
  /** The offset of its `basic_ios`. */
  readonly iosOffset: number;
  readonly #type: CxxClass;
  readonly #options: StreamOptions;
  readonly #bases: readonly StreamClass[];
  readonly #hasSecondBase: boolean;

  constructor(scope: Scope, options: StreamOptions) {
    const { bases = [], size, buffer, members } = options;
    this.iosOffset = size + (buffer?.size ?? 0);
    this.#options = options;
    this.#bases = bases;
    this.#hasSecondBase = bases.length > 1 || bases.some((base) => base.#hasSecondBase);
    const allBases =
      bases.length === 0
        ? [[basicIos, VIRTUAL_BASE_OFFSET * 256 + BaseFlag.virtual + BaseFlag.public] as const]
        : bases.map((base, index) => [base.#type, index * SECOND_BASE * 256 + BaseFlag.public] as const);
    this.#type = new CxxClass(
      scope,
      bases.length === 1 ? { base: bases[0].#type, members } : { allBases, members },
    );
  }

  get exports(): Exports {
    const { prefix, typeName } = this.#type.scope;
    const entrances: Record<string, (guest: Guest, self: Address) => Address> = {
      _ZN: (_guest, self) => self,
      _ZTv0_n24_N: ({ memory }, self) => self + memory.load(long, memory.pointer(self) + VIRTUAL_BASE_OFFSET),
      ...(this.#hasSecondBase && { _ZThn16_N: (_guest: Guest, self: Address) => self - SECOND_BASE }),
    };
    const destructors = Object.entries(entrances).flatMap(([entrance, whole]) => [
      [
        `${entrance}${prefix}D1Ev`,
        returningThis([], (guest, self) => this.#destroy(guest, whole(guest, self), false)),
      ],
      [
        `${entrance}${prefix}D0Ev`,
        hostFunction([ptr], none, (guest, self) => this.#destroy(guest, whole(guest, self), true)),
      ],
    ]);
    return {
      ...this.#type.exports,
      ...Object.fromEntries(destructors),
      [`_ZN${prefix}D2Ev`]: returningThis([], (guest, self) =>
        this.#options.buffer?.kind.destroy(guest, self + this.#options.size),
      ),
      [`_ZTV${typeName}`]: hostSymbol((guest) => this.#vtables(guest, this.iosOffset)[0] - ADDRESS_POINT),
      [`_ZTT${typeName}`]: hostSymbol((guest, name) => {
        const entries = this.#vtt(guest, this.iosOffset);
        return table(guest, name, entries.length, () => entries);
      }),
    };
  }

  /** Makes raw memory a stream of this class, which must have no buffer of its own. */
  construct(guest: Guest, self: Address, buffer: Address): Ios {
    const [primary, forIos] = this.#vtables(guest, this.iosOffset);
    guest.memory.setPointer(self, primary);
    guest.memory.setPointer(self + this.iosOffset, forIos);
    const ios = new Ios(guest, self + this.iosOffset);
    ios.initializeWhole(buffer);
    return ios;
  }

  /**
   * The address points of the class's vtables while it is a base of a whole whose `basic_ios` lies `iosOffset`
   * after it: its own, that of its `basic_ios`, and that of its second base.
   */
  #vtables(guest: Guest, iosOffset: number): Address[] {
    const { prefix } = this.#type.scope;
    const parts: [entrance: string, offset: number][] = [
      ["_ZN", 0],
      ["_ZTv0_n24_N", iosOffset],
    ];
    if (this.#hasSecondBase) parts.splice(1, 0, ["_ZThn16_N", SECOND_BASE]);
    const group = table(guest, `${prefix}+${iosOffset}`, VTABLE_WORDS * parts.length, () =>
      parts.flatMap(([entrance, offset]) => [
        // The vtable of the `basic_ios` has here the way back to the whole, for its thunks.
        offset === iosOffset ? -offset : iosOffset - offset,
        -offset,
        this.#type.typeInfo(guest),
        ...["D1Ev", "D0Ev"].map((destructor) => loader(guest).systemSymbol(entrance + prefix + destructor)),
      ]),
    );
    const [primary, ...others] = parts.map(
      (_part, index) => group + 8 * VTABLE_WORDS * index + ADDRESS_POINT,
    );
    return [primary, ...others.toReversed()];
  }

  #vtt(guest: Guest, iosOffset: number): Address[] {
    const [primary, ...secondary] = this.#vtables(guest, iosOffset);
    const ofBases = this.#bases.flatMap((base, index) => base.#vtt(guest, iosOffset - index * SECOND_BASE));
    return [primary, ...ofBases, ...secondary];
  }

  *#destroy(guest: Guest, self: Address, thenDelete: boolean): GuestTask {
    yield* this.#options.buffer?.kind.destroy(guest, self + this.#options.size) ?? [];
    yield* basicIos.destroy(guest, self + this.iosOffset);
    if (thenDelete) yield* deallocate(guest, self);
  }
}
