import { expect, test } from "vitest";
import { runFixture } from "../../../fixtures/harness.ts";

const edge = (name: string) => runFixture("libc/edges", { args: [name], pipeline: "dyld2" });

test.each([
  ["scanning", "scanf gives back a long run of letters that follows a number"],
  ["spaces", "strtonum skips only C's white space"],
  ["broken-pipe", "dprintf raises SIGPIPE"],
  ["ignoring", "ignoring a pending signal discards it"],
  ["write-room", "kevent says how much can be written"],
  ["shared-pages", "Mach's calls keep a shared file in step"],
  ["semaphores", "a System V semaphore does not overflow"],
  ["gammas", "the gamma functions overflow and underflow"],
  ["bessels", "the Bessel functions hold at high orders"],
])("%s: %s", async (name) => {
  expect(await edge(name)).toMatchObject({ stdout: "done\n", exitCode: 0 });
});

test.each([
  ["many-names", "limit", "notify"],
  ["ignored-timer", "limit", "interval timer"],
  ["read-only-segment", "unmodelled", "SHM_RDONLY"],
])("%s stops the launch as %s", async (name, outcome, message) => {
  const report = await edge(name);
  expect(report.outcome).toBe(outcome);
  expect(JSON.stringify(report)).toContain(message);
});

test.each([
  ["load", "load average"],
  ["throttle", "I/O policy"],
])("%s notes what it assumed", async (name, message) => {
  expect((await edge(name)).diagnostics).toContainEqual(
    expect.objectContaining({ code: "assumed", message: expect.stringContaining(message) }),
  );
});
