// Call frame information in `__eh_frame`: DWARF 5, section 6.4, with the Linux Standard Base's augmentations.
import { type Address, abort, type GuestMemory, unmodelled } from "@premain/phase/guest";
import { type Frame, type Procedure, REGISTER_COUNT, SP } from "./frame.ts";
import { OMITTED, TableReader } from "./reader.ts";

const REMEMBERED_ROW_LIMIT = 1024;

/** A common information entry. */
interface Common {
  codeAlignment: number;
  dataAlignment: number;
  returnRegister: number;
  hasAugmentation: boolean;
  pointerEncoding: number;
  lsdaEncoding: number;
  personality: Address;
  instructions: Address;
  end: Address;
}

/** Where the caller's value of a register is. `at` and `is` are offsets from the canonical frame address. */
type Rule = { at: number } | { is: number } | { in: number } | "undefined";

interface Row {
  baseRegister: number;
  baseOffset: number;
  rules: Map<number, Rule>;
}

/** Reads an entry's length, and gives the address of its end. */
function entryEnd(reader: TableReader): Address {
  const short = reader.fixed(4);
  const length = short === 0xffff_ffff ? reader.fixed(8) : short;
  return reader.at + length;
}

function readCommon(memory: GuestMemory, address: Address): Common {
  const reader = new TableReader(memory, address);
  const end = entryEnd(reader);
  reader.at += 4;
  const version = reader.u8();
  const augmentation = reader.text();
  const common: Common = {
    codeAlignment: reader.leb(),
    dataAlignment: reader.leb(true),
    returnRegister: version === 1 ? reader.u8() : reader.leb(),
    hasAugmentation: augmentation.startsWith("z"),
    pointerEncoding: 0,
    lsdaEncoding: OMITTED,
    personality: 0,
    instructions: reader.at,
    end,
  };
  if (!common.hasAugmentation) return common;
  const size = reader.leb();
  common.instructions = reader.at + size;
  for (const letter of augmentation) {
    if (letter === "P") common.personality = reader.encoded(reader.u8());
    else if (letter === "L") common.lsdaEncoding = reader.u8();
    else if (letter === "R") common.pointerEncoding = reader.u8();
  }
  return common;
}

/** Carries out call frame instructions, to find the row of the table that applies at one address. */
class RowBuilder {
  row: Row = { baseRegister: SP, baseOffset: 0, rules: new Map() };
  readonly #common: Common;
  readonly #remembered: Row[] = [];
  #initial: ReadonlyMap<number, Rule> = new Map();
  #location: Address;

  constructor(common: Common, start: Address) {
    this.#common = common;
    this.#location = start;
  }

  run(reader: TableReader, end: Address, pc: Address): void {
    while (reader.at < end && this.#location <= pc) this.#carryOut(reader);
    this.#initial = new Map(this.row.rules);
  }

  #carryOut(reader: TableReader): void {
    const { codeAlignment, dataAlignment, pointerEncoding } = this.#common;
    const { row } = this;
    const { rules } = row;
    const byte = reader.u8();
    const operand = byte & 0x3f;
    switch (byte < 0x40 ? byte : byte & 0xc0) {
      case 0x00: // nop
      case 0x2d: // AARCH64_negate_ra_state: signatures are stripped from every return address
        break;
      case 0x01: // set_loc
        this.#location = reader.encoded(pointerEncoding);
        break;
      case 0x40: // advance_loc
        this.#location += operand * codeAlignment;
        break;
      case 0x02: // advance_loc1
        this.#location += reader.u8() * codeAlignment;
        break;
      case 0x03: // advance_loc2
      case 0x04: // advance_loc4
        this.#location += reader.fixed(byte === 3 ? 2 : 4) * codeAlignment;
        break;
      case 0x80: // offset
        rules.set(operand, { at: reader.leb() * dataAlignment });
        break;
      case 0x05: // offset_extended
      case 0x11: // offset_extended_sf
        rules.set(reader.leb(), { at: reader.leb(byte === 0x11) * dataAlignment });
        break;
      case 0x14: // val_offset
      case 0x15: // val_offset_sf
        rules.set(reader.leb(), { is: reader.leb(byte === 0x15) * dataAlignment });
        break;
      case 0xc0: // restore
      case 0x06: // restore_extended
        this.#restore(byte === 0x06 ? reader.leb() : operand);
        break;
      case 0x07: // undefined
        rules.set(reader.leb(), "undefined");
        break;
      case 0x08: // same_value
        rules.delete(reader.leb());
        break;
      case 0x09: // register
        rules.set(reader.leb(), { in: reader.leb() });
        break;
      case 0x0a: // remember_state
        if (this.#remembered.push({ ...row, rules: new Map(rules) }) > REMEMBERED_ROW_LIMIT) malformed();
        break;
      case 0x0b: // restore_state
        this.row = this.#remembered.pop() ?? malformed();
        break;
      case 0x0c: // def_cfa
      case 0x12: // def_cfa_sf
        row.baseRegister = reader.leb();
        row.baseOffset = byte === 0x0c ? reader.leb() : reader.leb(true) * dataAlignment;
        break;
      case 0x0d: // def_cfa_register
        row.baseRegister = reader.leb();
        break;
      case 0x0e: // def_cfa_offset
      case 0x13: // def_cfa_offset_sf
        row.baseOffset = byte === 0x0e ? reader.leb() : reader.leb(true) * dataAlignment;
        break;
      default:
        unmodelled(`unwinding through the call frame instruction 0x${byte.toString(16)}`);
    }
    if (rules.size > REGISTER_COUNT) malformed();
  }

  #restore(register: number): void {
    const rule = this.#initial.get(register);
    if (rule === undefined) this.row.rules.delete(register);
    else this.row.rules.set(register, rule);
  }
}

function malformed(): never {
  return abort("libunwind: malformed DWARF call frame information");
}

function applyRow(
  { baseRegister, baseOffset, rules }: Row,
  common: Common,
  frame: Frame,
  memory: GuestMemory,
): void {
  const before = frame.registers.slice();
  const valid = (register: number): number => (register < REGISTER_COUNT ? register : malformed());
  const base = frame.address(valid(baseRegister)) + baseOffset;
  frame.sp = base;
  for (const [register, rule] of rules) {
    if (rule === "undefined") frame.registers[register] = 0n;
    else if ("at" in rule) frame.registers[register] = memory.u64(base + rule.at);
    else frame.registers[register] = "is" in rule ? BigInt(base + rule.is) : before[valid(rule.in)];
  }
  frame.pc = frame.address(valid(common.returnRegister));
}

/** Looks for the description of `pc` among the entries from `from` to `end`. */
export function findDwarf(
  memory: GuestMemory,
  from: Address,
  end: Address,
  pc: Address,
): (Procedure & { readonly entry: Address }) | undefined {
  const reader = new TableReader(memory, from);
  for (let entry = from, next = from; entry < end; entry = next) {
    reader.at = entry;
    next = entryEnd(reader);
    if (next <= reader.at) return undefined;
    const idAt = reader.at;
    const commonOffset = reader.fixed(4);
    if (commonOffset === 0) continue;
    const common = readCommon(memory, idAt - commonOffset);
    const start = reader.encoded(common.pointerEncoding);
    const size = reader.encoded(common.pointerEncoding & 0x0f);
    if (pc < start || pc >= start + size) continue;

    let lsda = 0;
    if (common.hasAugmentation) {
      const length = reader.leb();
      if (length > 0) lsda = new TableReader(memory, reader.at).encoded(common.lsdaEncoding);
      reader.at += length;
    }
    const builder = new RowBuilder(common, start);
    builder.run(new TableReader(memory, common.instructions), common.end, pc);
    builder.run(reader, next, pc);
    const step = (frame: Frame): void => applyRow(builder.row, common, frame, memory);
    return { entry, start, personality: common.personality, lsda, step };
  }
  return undefined;
}
