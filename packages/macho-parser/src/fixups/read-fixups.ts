import type { MachO } from "../macho.ts";
import { BindStream } from "./bind-opcodes.ts";
import { readChainedFixups } from "./chained-fixups.ts";
import { ClassicFixups } from "./classic-relocations.ts";
import { FixupBuilder } from "./fixup-builder.ts";
import { readRebaseOpcodes } from "./rebase-opcodes.ts";
import { BindKind, type Fixups } from "./types.ts";

/** These keep the load commands of a linked image, or none, but nothing in them is ever fixed up. */
const NEVER_LOADED: ReadonlySet<string> = new Set(["object", "core", "dsym", "dylib-stub"]);

/** Linkers allow 255 sections. Finding the place of a fixup walks these lists, so their length is bounded. */
const SECTION_LIMIT = 1024;

export function readFixups(image: MachO): Fixups {
  const builder = new FixupBuilder(image);
  if (NEVER_LOADED.has(image.header.fileType)) return builder.finish("none");

  if (image.segments.length + image.sections.length > SECTION_LIMIT) {
    throw image.view.malformed(`it has over ${SECTION_LIMIT} segments and sections`, image.header.size);
  }

  const chains = image.linkeditData("LC_DYLD_CHAINED_FIXUPS");
  if (chains) {
    if (chains.length > 0) readChainedFixups(builder, chains);
    return builder.finish("chained");
  }

  const info = image.commands("dyld-info").at(0);
  if (info) {
    readRebaseOpcodes(builder, image.range(info.rebase, "the rebase opcodes"));
    new BindStream(builder, image.range(info.bind, "the bind opcodes"), BindKind.regular).run();
    new BindStream(builder, image.range(info.lazyBind, "the lazy bind opcodes"), BindKind.lazy).run();
    new BindStream(builder, image.range(info.weakBind, "the weak bind opcodes"), BindKind.weak).run();
    return builder.finish("opcodes");
  }

  const tables = image.commands("dysymtab").at(0);
  if (tables) new ClassicFixups(builder).read(tables);
  return builder.finish(tables ? "classic" : "none");
}
