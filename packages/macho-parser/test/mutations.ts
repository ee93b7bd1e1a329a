import { readdirSync } from "node:fs";
import { damager, seededRandom } from "../../../fixtures/damage.ts";
import { fixturePath } from "../../../fixtures/paths.ts";
import { bytesOf, preboundPowerPc } from "./images.ts";

/** Each case's bytes are overwritten by a later one. */
export function* mutations(count, seed) {
  const inFolder = (folder) =>
    readdirSync(fixturePath(`macho/${folder}`))
      .sort()
      .map((name) => `${folder}/${name}`);
  const names = [
    ...inFolder("pointers"),
    ...inFolder("objc"),
    "libexports.dylib",
    "entitled",
    "fat",
    "libstatic.a",
    "overrides",
  ];
  const seeds = [
    ...names.map((name) => ({ name, damage: damager(bytesOf(name)) })),
    { name: "prebound PowerPC", damage: damager(preboundPowerPc().bytes) },
  ];
  const random = seededRandom(seed);
  for (let index = 0; index < count; index++) {
    const { name, damage } = seeds[index % seeds.length];
    yield { label: `case ${index} of ${name}`, bytes: damage(random) };
  }
}
