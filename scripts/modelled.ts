// Generates docs/modelled.md from the models themselves. Run `pnpm generate` after changing one.
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { compose } from "@premain/composer";
import { grouped } from "@premain/phase";
import type { SystemLibrary } from "@premain/phase/guest";

export const MODELLED_PAGE: string = fileURLToPath(new URL("../docs/modelled.md", import.meta.url));

const INTRODUCTION = `# What is modelled

\`pnpm generate\` writes this page from the models. A symbol, class or method that has no model still links, and using it stops
the launch by name. A function that is listed can also stop at a case that it does not cover. The loader adds
[its own calls](linking.md#at-run-time), and libobjc [stands in](objc.md#system-classes-with-no-model) for other system classes.`;

/** C++ and Swift names are counted and not listed, since few readers could look one up. */
const MANGLED = /^(_Z|\$s)/;

interface Contents {
  readonly name: string;
  readonly symbols: readonly string[];
  readonly methodsByClass: ReadonlyMap<string, number>;
}

async function contentsOf({ name, load }: SystemLibrary): Promise<Contents> {
  const { exports = [], classes = [] } = await load();
  const methodsByClass = new Map<string, number>();
  for (const model of classes.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    methodsByClass.set(
      model.name,
      (methodsByClass.get(model.name) ?? 0) + Object.keys(model.methods?.() ?? {}).length,
    );
  }
  return { name, symbols: [...new Set(exports.flatMap(Object.keys))].sort(), methodsByClass };
}

function folded(title: string, names: readonly string[]): string[] {
  const lines = names.join(" ").match(/\S.{0,115}(?= |$)|\S+/g);
  return lines
    ? [`<details><summary>${title}</summary>\n\n\`\`\`text\n${lines.join("\n")}\n\`\`\`\n\n</details>`]
    : [];
}

export async function modelledPage(): Promise<string> {
  const libraries = await Promise.all(compose().libraries.map(contentsOf));
  const rows = libraries.map(({ name, symbols, methodsByClass }) => {
    const counts = [
      symbols.length,
      methodsByClass.size,
      [...methodsByClass.values()].reduce((sum, each) => sum + each, 0),
    ];
    return `| ${name} | ${counts.map(grouped).join(" | ")} |`;
  });
  const table = [
    "| Model | Symbols | Classes defined or extended | Methods |",
    "| --- | --: | --: | --: |",
    ...rows,
  ].join("\n");
  const lists = libraries.flatMap(({ name, symbols, methodsByClass }) => [
    ...folded(
      `${name}: C symbols`,
      symbols.filter((symbol) => !MANGLED.test(symbol)),
    ),
    ...folded(`${name}: classes`, [...methodsByClass.keys()]),
  ]);
  return `${[INTRODUCTION, table, ...lists].join("\n\n")}\n`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(MODELLED_PAGE, await modelledPage());
