import { expect, test } from "vitest";
import { scratchFolder } from "../../../fixtures/scratch.ts";
import { Builder } from "../../../fixtures/tools/builder.ts";
import { profileOf, reportOf } from "./profiling.ts";

const PAGES = 12;

/** A page of code that never runs lies after each function that does. */
function scatteredSource() {
  const parts = Array.from(
    { length: PAGES },
    (_, index) => `
    __attribute__((noinline)) static void hot${index}() { sink = ${index}; }
    void cold${index}() { asm volatile(".space 16384"); }
    @interface Part${index} : NSObject @end
    @implementation Part${index}
    + (void)load { hot${index}(); }
    @end`,
  );
  return `#import <objc/NSObject.h>\nvolatile int sink;${parts.join("")}\nint main() { return 0; }`;
}

test.each(["lld", "ld64"])(
  "relinking with the order file in %s puts launch's code on one page",
  async (linker) => {
    const folder = scratchFolder();
    const build = new Builder(folder, folder);
    build.write("scattered.mm", scatteredSource());
    const options = { sources: ["scattered.mm"], cflags: ["-O0"], linker };
    build.executable("before", options);
    const { report: before, orderFile } = await profileOf(build.path("before"));
    build.write("order.txt", orderFile().text);
    build.executable("after", { ...options, ldflags: ["-order_file", build.path("order.txt")] });
    const after = await reportOf(build.path("after"));
    expect(after.totals.instructions).toBe(before.totals.instructions);
    expect(before.totals.pagesTouched - after.totals.pagesTouched).toBeGreaterThanOrEqual(PAGES - 2);
  },
);
