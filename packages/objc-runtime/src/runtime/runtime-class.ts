import type { Address, ClassModel, GuestThread, HostFunction } from "@premain/phase/guest";
import { displayName, methodName } from "../names.ts";

/** `dynamic` is made by the program as it runs. `placeholder` is a system class that has no model. */
export type ClassOrigin = "image" | "dynamic" | "model" | "placeholder";

export interface Method {
  readonly name: string;
  readonly owner: RuntimeClass;
  /** `own` and `category` are compiled in, `added` comes from `class_addMethod`, and `system` is Apple's. */
  readonly source: "own" | "category" | "added" | "system";
  imp: Address;
  /** A system method gets its `types` and `handle` when the program first asks for it. Until then they are 0. */
  types: Address;
  handle: Address;
  /** Absent for a system method that is only assumed to exist. */
  readonly model?: HostFunction;
  /** It is NSObject's, as libobjc has it, so the runtime may do its work without a message. */
  builtIn: boolean;
}

export interface MethodList {
  /** 0 for a method that was added. */
  readonly address: Address;
  readonly source: Method["source"];
  /** Read when first needed. */
  methods?: readonly Method[];
}

export interface Category {
  readonly address: Address;
  /** Older compilers end the structure before that field. */
  readonly hasClassProperties: boolean;
}

/** What a class and its metaclass share. */
export interface ClassIdentity {
  readonly storedName: string;
  origin: ClassOrigin;
  /** For a system class: its definition and its categories, in the order of loading. */
  models: readonly ClassModel[];
  /** In the order of attachment. */
  categories: readonly Category[];
  /** The thread that was first to send `+initialize`. */
  initializer?: GuestThread;
  initialized: boolean;
  loadScheduled: boolean;
  /** Its Swift metadata initializer has not run, so its instances have no layout yet. */
  awaitsSwift: boolean;
  /** Between `objc_allocateClassPair` and `objc_registerClassPair`. */
  underConstruction: boolean;
}

/** The host's record of a realized class or metaclass. */
export class RuntimeClass {
  readonly address: Address;
  /** Its `class_ro_t` and `class_rw_t`. */
  readonly readOnly: Address;
  readonly readWrite: Address;
  readonly identity: ClassIdentity;
  /** For a metaclass, the class that it describes. Otherwise the class itself. */
  readonly base: RuntimeClass;
  /** For a class, its metaclass. Otherwise the metaclass itself. */
  meta: RuntimeClass = this;
  superclass?: RuntimeClass;

  /** The list that wins comes first. */
  methodLists: MethodList[] = [];
  /** The winner for each selector in those lists. Dropped when they change. */
  winners?: Map<string, Method>;
  /** The methods of its models that have been needed, and those that it is assumed to have. */
  systemMethods?: Map<string, Method>;
  /** Results of searches through the superclasses, misses included. */
  found?: Map<string, Method | undefined>;

  constructor(address: Address, readOnly: Address, readWrite: Address, of: ClassIdentity | RuntimeClass) {
    this.address = address;
    this.readOnly = readOnly;
    this.readWrite = readWrite;
    this.base = of instanceof RuntimeClass ? of : this;
    this.identity = of instanceof RuntimeClass ? of.identity : of;
    this.base.meta = this;
  }

  get name(): string {
    return displayName(this.identity.storedName);
  }

  get isMeta(): boolean {
    return this.base !== this;
  }

  get isSystem(): boolean {
    return this.identity.origin === "model" || this.identity.origin === "placeholder";
  }

  /** The selector with `-` or `+` in front. */
  signed(selector: string): string {
    return (this.isMeta ? "+" : "-") + selector;
  }

  /** `-[Class selector]`. */
  describe(selector: string): string {
    return methodName(this.signed(selector), this.name);
  }

  /** The nearest of itself and its superclasses that passes the test. */
  ancestor(test: (cls: RuntimeClass) => boolean): RuntimeClass | undefined {
    for (let cls: RuntimeClass | undefined = this; cls; cls = cls.superclass) if (test(cls)) return cls;
    return undefined;
  }

  /** Itself, then its superclasses. */
  lineage(): RuntimeClass[] {
    const classes: RuntimeClass[] = [];
    for (let cls: RuntimeClass | undefined = this; cls; cls = cls.superclass) classes.push(cls);
    return classes;
  }

  inheritsFrom(address: Address): boolean {
    return this.ancestor((cls) => cls.address === address) !== undefined;
  }
}
