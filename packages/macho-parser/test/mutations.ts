// Seeded damage to our own fixtures. PREMAIN_FUZZ_CASES sets how many cases a test tries.
import { readdirSync } from "node:fs";
import { fixturePath } from "../../../fixtures/paths.ts";
import { bytesOf, preboundPowerPc, viewOf } from "./images.ts";

const EDGE_WORDS = [
  0, 1, 7, 8, 0x7f, 0x80, 0xff, 0x8000, 0xffff, 0x7fff_ffff, 0x8000_0000, 0xffff_fff8, 0xffff_ffff,
];

export const caseCount = (usual) => Number(process.env.PREMAIN_FUZZ_CASES ?? usual);

function generator(seed) {
  let state = seed;
  return (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
}

/** Most of a small image is padding, so damage goes to the words that hold something, and their neighbours. */
function seedOf(name, bytes) {
  const places = [];
  for (let offset = 0; offset + 4 <= bytes.length; offset += 4) {
    if (bytes.subarray(Math.max(0, offset - 4), offset + 4).some(Boolean)) places.push(offset);
  }
  return { name, bytes, places, scratch: bytes.slice() };
}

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
    ...names.map((name) => seedOf(name, bytesOf(name))),
    seedOf("prebound PowerPC", preboundPowerPc().bytes),
  ];
  const random = generator(seed);
  for (let index = 0; index < count; index++) {
    const { name, bytes, places, scratch } = seeds[index % seeds.length];
    scratch.set(bytes);
    const view = viewOf(scratch);
    const place = () => places[random(places.length)];
    const edits = [
      () => view.setUint8(place() + random(4), random(256)),
      () => view.setUint32(place(), EDGE_WORDS[random(EDGE_WORDS.length)], random(4) > 0),
      () => view.setUint32(place(), view.getUint32(place())),
      (offset = place()) => view.setUint32(offset, view.getUint32(offset) ^ (1 << random(32))),
    ];
    for (let left = 1 + random(6); left > 0; left--) edits[random(edits.length)]();
    yield {
      label: `case ${index} of ${name}`,
      bytes: random(40) === 0 ? scratch.subarray(0, place()) : scratch,
    };
  }
}
