import { abort, type Exports, hostFunction, hostSymbol, none } from "@premain/phase/guest";
import { machineCode, RET } from "../symbols.ts";

/** What compilers call to guard the stack. */
export const stackChecks: Exports = {
  __stack_chk_guard: hostSymbol(({ heap, memory, random }) => {
    const guard = heap.allocate(8);
    random.fill(memory.writable(guard, 8));
    return guard;
  }),
  __stack_chk_fail: hostFunction([], none, () => abort("stack buffer overflow")),

  // Touches each page of the x9 bytes below sp, so that a large frame cannot step over the guard page.
  // The caller expects every register to be kept, the flags too, but for x16 and x17.
  __chkstk_darwin: machineCode(
    0x910003f0, //       mov  x16, sp
    0xd34efd31, //       lsr  x17, x9, #14
    0xb40000b1, // next: cbz  x17, last
    0xd1401210, //       sub  x16, x16, #0x4000
    0x3940021f, //       ldrb wzr, [x16]
    0xd1000631, //       sub  x17, x17, #1
    0x17fffffc, //       b    next
    0xcb2963f0, // last: sub  x16, sp, x9
    0x3940021f, //       ldrb wzr, [x16]
    RET,
  ),
};
