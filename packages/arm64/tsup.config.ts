import { libraryBuild } from "../../scripts/tsup.ts";
import { precomputeInterpreter } from "./precompute-interpreter.ts";

export default { ...libraryBuild(), esbuildPlugins: [precomputeInterpreter] };
