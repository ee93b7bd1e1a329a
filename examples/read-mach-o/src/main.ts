import { readFileSync } from "node:fs";
import { MachO, slices } from "@premain/macho-parser";

const path = process.argv[2] ?? "../../fixtures/built/spine/hello-fat";

for (const slice of slices(readFileSync(path))) {
  const image = new MachO(slice.bytes);
  const { imports } = image.fixups;
  console.log(`${image.arch} ${image.header.fileType}`);
  console.log(`  links   ${image.dependencies.map((library) => library.path).join(" ")}`);
  console.log(
    `  imports ${Array.from({ length: imports.count }, (_, index) => imports.name(index)).join(" ")}`,
  );
  console.log(
    `  exports ${image.exports
      .list()
      .map(({ name }) => name)
      .join(" ")}`,
  );
}
