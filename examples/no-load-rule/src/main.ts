import { compose } from "@premain/composer";
import { definePhase } from "@premain/phase";

const noLoad = definePhase({
  name: "no-load",
  needs: ["image-loader", "objc-runtime"],
  cacheKey: "1",
  plan({ plans, report }) {
    for (const { image, loads } of plans["objc-runtime"].images) {
      for (const { name } of loads) {
        report({
          code: "no-load",
          severity: "error",
          image: plans["image-loader"].images[image].name,
          message: `${name} runs before main`,
          fix: "Use +initialize or dispatch_once.",
        });
      }
    }
  },
});

const { outcome, diagnostics } = await compose()
  .insertAfter("objc-runtime", noLoad)
  .check("../../fixtures/built/uikit/Sample.app");
for (const { image, message } of diagnostics.filter(({ code }) => code === "no-load"))
  console.log(`${image}: ${message}`);
console.log(outcome);
