import type { MachO } from "@premain/macho-parser";
import { type ImagesPlan, LIBSYSTEM, type PlanContext } from "@premain/phase";
import { ImageGraph } from "./image-graph.ts";
import { pathList } from "./search-paths.ts";

export function planImages(context: PlanContext<"macho-parser">): ImagesPlan {
  const { batch, options, earlier } = context;
  const graph = new ImageGraph(context);
  const first = graph.images.length;

  if (batch.kind === "dlopen") {
    graph.environment = earlier[0]["image-loader"].environment;
    const root = graph.load({ name: batch.path, asked: "dlopen", client: batch.caller });
    if (root !== undefined) graph.expand(root);
    return {
      images: graph.images,
      first,
      roots: root === undefined ? [] : [root],
      environment: graph.environment,
    };
  }

  graph.environment = effectiveEnvironment(graph.addExecutable(), options.environment);
  const inserted = pathList(graph.environment.DYLD_INSERT_LIBRARIES).flatMap(
    (name) => graph.load({ name, asked: "insert", client: 0 }) ?? [],
  );
  for (const index of [0, ...inserted]) graph.expand(index);
  graph.load({ name: LIBSYSTEM, asked: "link", client: 0 });
  return { images: graph.images, first, roots: [...inserted, 0], environment: graph.environment };
}

/** A restricted program ignores the variables. Its own `LC_DYLD_ENVIRONMENT` commands add to the search paths. */
function effectiveEnvironment(
  executable: MachO,
  given: Readonly<Record<string, string>>,
): Record<string, string> {
  const environment = executable.section("__restrict", "__RESTRICT") ? {} : { ...given };
  for (const { value } of executable.commands("string", "LC_DYLD_ENVIRONMENT")) {
    const [, name, paths] = /^(DYLD_\w+_PATH)=(.*)$/s.exec(value) ?? [];
    if (name) environment[name] = environment[name] ? `${environment[name]}:${paths}` : paths;
  }
  return environment;
}
