// DYLD_PRINT_STATISTICS and its _DETAILS form, in dyld2's words, misspelling included.
import { grouped, type LaunchEvent, type Plans, type Span, sum } from "@premain/phase";
import { type LoadedImage, PAGE_SIZE } from "@premain/phase/guest";

/** The steps in which each loader initializes one image. */
const IMAGE_STEPS = new Set([
  "ImageLoader::recursiveInitialization",
  "dyld3::AllImages::runAllInitializersInImage",
]);
const WHOSE_TIME = "premain: these times are premain's own, on this machine, and not a device's\n";

function formatTime(milliseconds: number, total: number): string {
  const truncated = (value: number, decimals: number): string =>
    (Math.floor(value * 10 ** decimals) / 10 ** decimals).toFixed(decimals);
  const share = `(${truncated(total === 0 ? 0 : (milliseconds / total) * 100, 1)}%)`;
  return milliseconds < 1000
    ? `${truncated(milliseconds, 2).padStart(6)} milliseconds ${share}`
    : `${truncated(milliseconds / 1000, 1)} seconds ${share}`;
}

/** Times the main thread's way to `main`. What a `dlopen` does counts toward the initializer that called it. */
export class Statistics {
  readonly #phases = new Map<string, number>();
  readonly #images: { name: string; milliseconds: number }[] = [];
  readonly #open: { span: Span; startedAt: number }[] = [];
  /** In `map_images`, since the last image's initializers ended. It counts as Objective-C's time. */
  #mapping = 0;
  #lazyBinds = 0;

  listen(event: LaunchEvent): void {
    if (event.type === "lazy-bind") this.#lazyBinds++;
    else if (event.type === "begin" && event.thread === 1)
      this.#open.push({ span: event.span, startedAt: performance.now() });
    else if (event.type === "end" && event.thread === 1) this.#end();
  }

  summary(): string {
    const { total, time } = this.#times();
    return [
      `Total pre-main time: ${formatTime(total, total)}`,
      `         dylib loading time: ${time("loading")}`,
      `        rebase/binding time: ${time("fixups")}`,
      `            ObjC setup time: ${time("objc")}`,
      `           initializer time: ${time("initializers")}`,
      "           slowest intializers :",
      ...this.#slowest(total, 0.02, 30),
      "",
      WHOSE_TIME,
    ].join("\n");
  }

  details(images: readonly LoadedImage[], { fixup }: Partial<Plans>): string {
    const { total, time } = this.#times();
    const segments = images.flatMap(({ file }) => file?.segments ?? []);
    const pages = sum(segments, ({ size }) => Math.ceil(size / PAGE_SIZE));
    const count = (kind: "rebases" | "binds" | "lazyBinds"): number =>
      sum(fixup?.images ?? [], ({ counts }) => counts[kind]);
    const none = formatTime(0, total);
    return [
      `  total time: ${formatTime(total, total)}`,
      `  total images loaded:  ${images.length} (${images.filter(({ file }) => !file).length} from dyld shared cache)`,
      `  total segments mapped: ${segments.length}, into ${pages} pages`,
      `  total images loading time: ${time("loading")}`,
      `  total load time in ObjC: ${time("objc")}`,
      `  total debugger pause time: ${none}`,
      `  total dtrace DOF registration time: ${none}`,
      `  total rebase fixups:  ${grouped(count("rebases"))}`,
      `  total rebase fixups time: ${none}`,
      `  total binding fixups: ${grouped(count("binds"))}`,
      `  total binding fixups time: ${time("fixups")}`,
      `  total weak binding fixups time: ${none}`,
      `  total redo shared cached bindings time: ${none}`,
      `  total bindings lazily fixed up: ${grouped(this.#lazyBinds)} of ${grouped(count("lazyBinds"))}`,
      `  total time in initializers and ObjC +load: ${time("initializers")}`,
      ...this.#slowest(total, 0.001, 42),
      WHOSE_TIME.replace("\n", "; the binding time covers every kind of fixup\n"),
    ].join("\n");
  }

  #end(): void {
    const open = this.#open.pop();
    if (!open || this.#open.some(({ span }) => span.name === "dlopen")) return;
    const { span } = open;
    const milliseconds = performance.now() - open.startedAt;
    if (span.kind === "phase") this.charge(span.name, milliseconds);
    if (span.kind !== "step") return;
    if (span.name === "map_images") {
      this.charge("objc-runtime", milliseconds);
      this.charge("initializers", -milliseconds);
      if (this.#open.some((outer) => IMAGE_STEPS.has(outer.span.name))) this.#mapping += milliseconds;
    } else if (IMAGE_STEPS.has(span.name)) {
      this.#images.push({ name: span.detail ?? "", milliseconds: milliseconds - this.#mapping });
      this.#mapping = 0;
    }
  }

  charge(phase: string, milliseconds: number): void {
    this.#phases.set(phase, (this.#phases.get(phase) ?? 0) + milliseconds);
  }

  #times(): { total: number; time(part: "loading" | "fixups" | "objc" | "initializers"): string } {
    const of = (...phases: (keyof Plans)[]): number => sum(phases, (phase) => this.#phases.get(phase));
    const parts = {
      loading: of("macho-parser", "image-loader"),
      fixups: of("fixup"),
      objc: of("objc-runtime"),
      initializers: of("initializers"),
    };
    const total = parts.loading + parts.fixups + parts.objc + parts.initializers;
    return { total, time: (part) => formatTime(parts[part], total) };
  }

  #slowest(total: number, share: number, width: number): string[] {
    return this.#images
      .filter(({ milliseconds }) => milliseconds >= total * share)
      .map(({ name, milliseconds }) => `${name.padStart(width)} : ${formatTime(milliseconds, total)}`);
  }
}
