import { relative } from "node:path";
import { test } from "vitest";
import { fixturePath } from "../../../fixtures/paths.ts";
import { expectToMatchLlvm } from "./llvm.ts";
import { imagesUnder } from "./walk.ts";

const names = imagesUnder(fixturePath("macho")).map((path) => relative(fixturePath("macho"), path));

test.each(names)("%s reads as LLVM reads it", (name) => expectToMatchLlvm(fixturePath(`macho/${name}`)));
