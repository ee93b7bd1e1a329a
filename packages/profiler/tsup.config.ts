import { libraryBuild } from "../../scripts/tsup.ts";
import { inlinePage } from "./inline-page.ts";

export default { ...libraryBuild(), esbuildPlugins: [inlinePage] };
