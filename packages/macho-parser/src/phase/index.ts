export { architecturesOf } from "./architectures.ts";
export {
  type Examination,
  examineImage,
  examineLink,
  type ImageRequest,
  type LinkRequest,
} from "./examine-image.ts";
export { machoParser } from "./exec-phase.ts";
export { openImage } from "./open-image.ts";
export { verifySignature } from "./signature-rules.ts";
