export { libobjc } from "./library.ts";
export { objcRuntimePhase } from "./phase.ts";
