// The DYLD_PRINT_* variables, in the words of the pipeline's own loader.
import { fileOf } from "@premain/fixup";
import { hex } from "@premain/macho-parser";
import type { LaunchEvent, LaunchListener, Span } from "@premain/phase";
import { type Guest, guestProcess, loader } from "@premain/phase/guest";
import { byName } from "../planning.ts";
import { Statistics } from "./dyld-statistics.ts";
import type { Launch } from "./launch.ts";

export function dyldPrinter(
  guest: Guest,
  { pipeline, planned }: Launch,
  environment: Readonly<Record<string, string>>,
): LaunchListener {
  // As in dyld, any value will do, even 0.
  const wants = (name: string): boolean => `DYLD_PRINT_${name}` in environment;
  const print = (text: string): void => guestProcess(guest).write("stderr", text);
  const statistics = wants("STATISTICS") || wants("STATISTICS_DETAILS") ? new Statistics() : undefined;
  for (const { name, milliseconds = 0 } of planned) statistics?.charge(name, milliseconds);

  function printLibrary(index: number): void {
    const { file, path } = loader(guest).image(index);
    // A model has no UUID, and dyld leaves out one that it cannot find.
    print(`dyld: ${pipeline === "dyld2" ? "loaded: " : ""}${file?.uuid ? `<${file.uuid}> ` : ""}${path}\n`);
  }

  function printCall(type: "begin" | "end", span: Span): void {
    const address = "address" in span ? span.address : undefined;
    const image = address === undefined ? undefined : loader(guest).imageAt(address);
    if (address === undefined || !image) return;
    const where = `${hex(address)} in ${image.path}\n`;
    if (pipeline === "dyld3") {
      if (type === "end" && span.kind === "constructor") print(`dyld: called initialzer ${where}`);
    } else if (type === "begin") {
      const isRoutine = fileOf(guest, image)?.initRoutines.includes(address - image.address);
      const kind = span.kind === "terminator" ? "termination" : isRoutine ? "-init" : "initializer";
      print(`dyld: calling ${kind} function ${where}`);
    }
  }

  return (event: LaunchEvent) => {
    statistics?.listen(event);
    if (event.type === "image-loaded" && wants("LIBRARIES")) printLibrary(event.image);
    if (event.type !== "begin" && event.type !== "end") return;
    if (event.type === "end" && !event.returned) return;
    if (wants("INITIALIZERS")) printCall(event.type, event.span);
    if (statistics && event.type === "end" && event.span.name === "dyld::_main") {
      if (wants("STATISTICS")) print(statistics.summary());
      if (wants("STATISTICS_DETAILS")) print(statistics.details(loader(guest).images, byName(planned)));
    }
  };
}
