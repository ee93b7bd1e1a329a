import { compose } from "@premain/composer";

let depth = 0;
const report = await compose().run("../../fixtures/built/uikit/Sample.app", {
  pipeline: "dyld2",
  onEvent(event) {
    if (event.type === "begin") {
      const { kind, name } = event.span;
      console.log(`${"  ".repeat(depth++)}${kind === "phase" ? `[${name}]` : name}`);
    } else if (event.type === "end") {
      depth--;
    }
  },
});
console.log(`${report.outcome} after ${report.instructions} instructions`);
