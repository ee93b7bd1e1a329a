import { openBareTarget } from "@premain/app-bundle/bare";
import { InputError } from "@premain/phase";
import { readTrees } from "@premain/vfs";
import { type InspectOptions, inspect as inspectBytes } from "../inspect/index.ts";
import { stdout } from "../terminal.ts";

/** For a bundle or an archive, it is the main executable that is inspected. */
export async function inspect(path: string, options: InspectOptions): Promise<number> {
  const target = openBareTarget(path) ?? (await import("@premain/app-bundle")).openTarget(path);
  try {
    const bytes = readTrees(target.mounts).read(target.main.path);
    if (!bytes) throw new InputError(`${path} has no executable`);
    return await inspectBytes(target.kind === "mach-o" ? path : target.main.name, bytes, options, (chunk) =>
      stdout.write(chunk),
    );
  } finally {
    target.close();
  }
}
