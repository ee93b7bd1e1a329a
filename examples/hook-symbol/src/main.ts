import { compose } from "@premain/composer";
import { fixup, redirectBinds } from "@premain/fixup";
import { definePhase } from "@premain/phase";
import { hostFunction, int, loader, ptr } from "@premain/phase/guest";

const builtIn = fixup();

const hookingFixup = definePhase({
  ...builtIn,
  cacheKey: `${builtIn.cacheKey} with puts hooked`,
  plan(context) {
    // A lazy symbol would be resolved at its first call, behind this plan's back.
    const plan = builtIn.plan({ ...context, options: { ...context.options, lazyBinding: false } });
    return redirectBinds(plan, context, ({ name, target }) =>
      name === "_puts" ? { ...target, symbol: "_loud_puts" } : undefined,
    );
  },
});

const loudPuts = hostFunction([ptr], int, function* (guest, text) {
  const loud = guest.heap.allocateString(`${guest.memory.cString(text).toUpperCase()}!`);
  const result = yield* guest.call(loader(guest).systemSymbol("puts"), [ptr], int, loud);
  guest.heap.free(loud);
  return result;
});

const pipeline = compose().replace(hookingFixup).extendLibrary("libSystem", { loud_puts: loudPuts });
const { stdout = "" } = await pipeline.run("../../fixtures/built/linking/namespaces/two-level");
process.stdout.write(stdout);
