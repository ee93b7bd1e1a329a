import { readKeyedArchive } from "./keyed-archive.ts";
import { isNibArchive, readNibArchive } from "./nib-archive.ts";
import { malformedNib, type NibObject } from "./nib-object.ts";

export { isNibObject, type NibObject, type NibValue, nibGeometry } from "./nib-object.ts";

const MAX_BYTES = 16 * 2 ** 20;

/**
 * Reads a compiled UIKit nib of either format, and gives its root object, whose fields are such as
 * `UINibTopLevelObjectsKey`. Data is a view of `bytes`. Throws an `InputError` when the nib is malformed.
 */
export function readNib(bytes: Uint8Array): NibObject {
  if (bytes.length > MAX_BYTES) malformedNib(`it is larger than ${MAX_BYTES / 2 ** 20} MiB`);
  return isNibArchive(bytes) ? readNibArchive(bytes) : readKeyedArchive(bytes);
}
