import { libraryBuild } from "../../scripts/tsup.ts";

export default libraryBuild();
