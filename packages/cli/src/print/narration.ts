import { createDemangler } from "@premain/macho-parser/demangle";
import type { LaunchEvent, LaunchListener, Span } from "@premain/phase";
import { type Paint, printable, type Stream } from "../terminal.ts";

function describeSpan(span: Span, paint: Paint, demangle: (text: string) => string): string {
  const name = printable(demangle(span.name));
  switch (span.kind) {
    case "phase":
      return paint("bold", `[${name}]`);
    case "step":
      return span.detail ? `${name}  ${paint("dim", printable(span.detail))}` : name;
    case "lifecycle":
      return paint("cyan", `-[${printable(span.receiver)} ${name}]`);
    default:
      return `${paint("green", name)}  ${paint("dim", `in ${printable(span.image)}`)}`;
  }
}

/** Prints each phase and each of the loader's steps as it happens, nested as a device's backtrace is. */
export function narrator(stream: Stream): LaunchListener {
  const paint = stream.painter();
  const demangle = createDemangler();
  const depths = new Map<number, number>();
  const say = (thread: number, text: string): void => {
    const bars = paint("dim", "│ ".repeat(depths.get(thread) ?? 0));
    stream.lines([`${thread === 1 ? "" : paint("dim", `thread ${thread}: `)}${bars}${text}`]);
  };
  return (event: LaunchEvent) => {
    if (event.type === "planned") {
      say(
        1,
        paint("dim", `plan ${printable(event.phase)}: ${event.stored ? "from the closure" : "made now"}`),
      );
    } else if (event.type === "begin") {
      say(event.thread, describeSpan(event.span, paint, demangle));
      depths.set(event.thread, (depths.get(event.thread) ?? 0) + 1);
    } else if (event.type === "end") {
      depths.set(event.thread, (depths.get(event.thread) ?? 1) - 1);
    }
  };
}
