import {
  type Address,
  alignUp,
  type Exports,
  type Guest,
  hostFunction,
  int,
  PAGE_SIZE,
  ptr,
  sizeT,
  struct,
  type ValueOf,
} from "@premain/phase/guest";
import { Errno } from "../errno.ts";
import { DEFAULT_SCHEDULING, isValidQos } from "./records.ts";

export const PTHREAD_CREATE_JOINABLE = 1;
export const SCHEDULING_POLICIES: readonly number[] = [1, 2, 4];
export const SCHEDULING_QUANTUM = 10;
export const MutexType = { normal: 0, errorCheck: 1, recursive: 2 } as const;

const THREAD_ATTRIBUTES_SIGNATURE = 0x54484441; // 'THDA'
const PROCESS_PRIVATE = 2;

const threadAttributes = struct("pthread_attr_t", {
  signature: sizeT,
  guardSize: sizeT,
  stackTop: ptr,
  stackSize: sizeT,
  detachState: int,
  inheritance: int,
  scope: int,
  policy: int,
  priority: int,
  qos: int,
  relativePriority: int,
});
type ThreadAttributes = ValueOf<typeof threadAttributes>;

const DEFAULTS: ThreadAttributes = {
  signature: THREAD_ATTRIBUTES_SIGNATURE,
  guardSize: PAGE_SIZE,
  stackTop: 0,
  stackSize: 512 * 1024,
  detachState: PTHREAD_CREATE_JOINABLE,
  inheritance: 1,
  scope: 1,
  ...DEFAULT_SCHEDULING,
};

/** The defaults for a null pointer, and `undefined` for attributes that were never initialized. */
export function readThreadAttributes(guest: Guest, address: Address): ThreadAttributes | undefined {
  const attributes = address === 0 ? DEFAULTS : guest.memory.load(threadAttributes, address);
  return attributes.signature === THREAD_ATTRIBUTES_SIGNATURE ? attributes : undefined;
}

/** `changes` is `false` for a value that is refused. */
function change(guest: Guest, address: Address, changes: Partial<ThreadAttributes> | false): number {
  const attributes = readThreadAttributes(guest, address);
  if (attributes === undefined || changes === false) return Errno.EINVAL;
  guest.memory.store(threadAttributes, address, { ...attributes, ...changes });
  return 0;
}

function inspect(guest: Guest, address: Address, report: (attributes: ThreadAttributes) => void): number {
  const attributes = readThreadAttributes(guest, address);
  if (attributes === undefined) return Errno.EINVAL;
  report(attributes);
  return 0;
}

function threadAttribute(
  name: string,
  field: keyof ThreadAttributes,
  type: typeof int,
  accept: (value: number) => number | false,
): Exports {
  return {
    [`pthread_attr_get${name}`]: hostFunction([ptr, ptr], int, (guest, address, out) =>
      inspect(guest, address, (attributes) => guest.memory.store(type, out, attributes[field])),
    ),
    [`pthread_attr_set${name}`]: hostFunction([ptr, type], int, (guest, address, value) => {
      const accepted = accept(value);
      return change(guest, address, accepted !== false && { [field]: accepted });
    }),
  };
}

const oneOf =
  (allowed: readonly number[]) =>
  (value: number): number | false =>
    allowed.includes(value) && value;
/** Sizes that were whole pages on Intel Macs are rounded up. */
const pages = (size: number): number | false => size % 4096 === 0 && alignUp(size, PAGE_SIZE);
const stackPages = (size: number): number | false => size > 0 && pages(size);

interface ByteAttribute {
  readonly initial: number;
  /** Any value, when left out. */
  readonly allowed?: readonly number[];
}

/** The attributes of a kind of lock: one byte each, in the order given, after the signature. */
function lockAttributes(kind: string, signature: number, fields: Record<string, ByteAttribute>): Exports {
  const setSignature = (guest: Guest, address: Address, value: number): number => {
    guest.memory.store(sizeT, address, value);
    return 0;
  };
  const accessors = Object.entries(fields).flatMap(([name, { allowed }], index) => [
    [
      `pthread_${kind}attr_get${name}`,
      hostFunction([ptr, ptr], int, ({ memory }, address, out) => {
        if (memory.u32(address) !== signature) return Errno.EINVAL;
        memory.setU32(out, memory.u8(address + 8 + index));
        return 0;
      }),
    ],
    [
      `pthread_${kind}attr_set${name}`,
      hostFunction([ptr, int], int, ({ memory }, address, value) => {
        if (memory.u32(address) !== signature || allowed?.includes(value) === false) return Errno.EINVAL;
        memory.setU8(address + 8 + index, value);
        return 0;
      }),
    ],
  ]);
  return {
    [`pthread_${kind}attr_init`]: hostFunction([ptr], int, (guest, address) => {
      guest.memory.write(
        address + 8,
        Object.values(fields).map(({ initial }) => initial),
      );
      return setSignature(guest, address, signature);
    }),
    [`pthread_${kind}attr_destroy`]: hostFunction([ptr], int, (guest, address) =>
      guest.memory.u32(address) === signature ? setSignature(guest, address, 0) : Errno.EINVAL,
    ),
    ...Object.fromEntries(accessors),
  };
}

const MUTEX_ATTRIBUTES_SIGNATURE = 0x4d545841; // 'MTXA'
const pshared: ByteAttribute = { initial: PROCESS_PRIVATE, allowed: [1, PROCESS_PRIVATE] };

/** `undefined` for attributes that were never initialized. */
export function mutexTypeOf({ memory }: Guest, attributes: Address): number | undefined {
  if (attributes === 0) return MutexType.normal;
  return memory.u32(attributes) === MUTEX_ATTRIBUTES_SIGNATURE ? memory.u8(attributes + 8) : undefined;
}

export const attributesHeader: Exports = {
  pthread_attr_init: hostFunction([ptr], int, ({ memory }, address) => {
    memory.store(threadAttributes, address, DEFAULTS);
    return 0;
  }),
  pthread_attr_destroy: hostFunction([ptr], int, (guest, address) =>
    change(guest, address, { signature: 0 }),
  ),
  ...threadAttribute("detachstate", "detachState", int, oneOf([1, 2])),
  ...threadAttribute("inheritsched", "inheritance", int, oneOf([1, 2])),
  ...threadAttribute("schedpolicy", "policy", int, oneOf(SCHEDULING_POLICIES)),
  ...threadAttribute("scope", "scope", int, oneOf([1])),
  ...threadAttribute("guardsize", "guardSize", sizeT, pages),
  ...threadAttribute("stacksize", "stackSize", sizeT, stackPages),
  ...threadAttribute("stackaddr", "stackTop", ptr, (address) => address % PAGE_SIZE === 0 && address),
  pthread_attr_getstack: hostFunction([ptr, ptr, ptr], int, (guest, address, base, size) =>
    inspect(guest, address, ({ stackTop, stackSize }) => {
      guest.memory.setPointer(base, stackTop - stackSize);
      guest.memory.store(sizeT, size, stackSize);
    }),
  ),
  pthread_attr_setstack: hostFunction([ptr, ptr, sizeT], int, (guest, address, base, stackSize) => {
    const valid = base % PAGE_SIZE === 0 && stackPages(stackSize) === stackSize;
    return change(guest, address, valid && { stackTop: base + stackSize, stackSize });
  }),
  pthread_attr_getschedparam: hostFunction([ptr, ptr], int, (guest, address, parameters) =>
    inspect(guest, address, ({ priority }) => {
      guest.memory.setU32(parameters, priority);
      guest.memory.setU32(parameters + 4, SCHEDULING_QUANTUM);
    }),
  ),
  pthread_attr_setschedparam: hostFunction([ptr, ptr], int, (guest, address, parameters) =>
    change(guest, address, { priority: guest.memory.i32(parameters) }),
  ),
  pthread_attr_get_qos_class_np: hostFunction([ptr, ptr, ptr], int, (guest, address, qos, relative) =>
    inspect(guest, address, (attributes) => {
      if (qos !== 0) guest.memory.setU32(qos, attributes.qos);
      if (relative !== 0) guest.memory.setU32(relative, attributes.relativePriority);
    }),
  ),
  pthread_attr_set_qos_class_np: hostFunction([ptr, int, int], int, (guest, address, qos, relativePriority) =>
    change(guest, address, isValidQos(qos, relativePriority) && { qos, relativePriority }),
  ),

  ...lockAttributes("mutex", MUTEX_ATTRIBUTES_SIGNATURE, {
    type: { initial: MutexType.normal, allowed: Object.values(MutexType) },
    pshared,
    protocol: { initial: 0, allowed: [0, 1, 2] },
    prioceiling: { initial: DEFAULT_SCHEDULING.priority },
    policy_np: { initial: 3, allowed: [1, 3] },
  }),
  ...lockAttributes("cond", 0x434e4441, { pshared }), // 'CNDA'
  ...lockAttributes("rwlock", 0x52574c41, { pshared }), // 'RWLA'
};
