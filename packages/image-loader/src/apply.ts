import type { ApplyContext, ImageFile, ImagesPlan, MappedFile, PlannedImage } from "@premain/phase";
import {
  alignUp,
  type Guest,
  type GuestTask,
  limitReached,
  loader,
  type MappedImage,
  PAGE_SIZE,
  Protection,
  unmodelled,
} from "@premain/phase/guest";

/** How many page-aligned places the executable can slide to, and how far apart libraries can lie. */
const EXECUTABLE_SLIDES = 4096;
const LIBRARY_GAPS = 16;

const STEP = { dyld2: "dyld::load", dyld3: "dyld3::Loader::mapImage" } as const;

export function* mapImages(
  { images, first }: ImagesPlan,
  { guest, openFile, pipeline }: ApplyContext,
): GuestTask {
  function* add(index: number, image: PlannedImage): GuestTask {
    const gap = (guest.random.u32() % (index === 0 ? EXECUTABLE_SLIDES : LIBRARY_GAPS)) * PAGE_SIZE;
    yield* loader(guest).add(
      index,
      image,
      image.file && mapSegments(guest, image.name, image.file, openFile(image.path), gap),
    );
  }
  for (let index = first; index < images.length; index++) {
    const image = images[index];
    const detail = image.file ? image.name : `${image.name}, from the shared cache`;
    yield* guest.span({ kind: "step", name: STEP[pipeline], detail }, add(index, image));
  }
}

/** Maps an image a gap above the lowest place that would hold it. The gap is its random slide. */
function mapSegments(
  { memory }: Guest,
  name: string,
  file: ImageFile,
  source: MappedFile,
  gap: number,
): MappedImage {
  const segments = file.segments.filter(({ size }) => size > 0);
  if (segments.some(({ offset }) => offset < 0 || offset % PAGE_SIZE !== 0))
    unmodelled(`${name}'s segments, which do not lie on 16 KiB pages`);
  const size = alignUp(Math.max(...segments.map((segment) => segment.offset + segment.size)), PAGE_SIZE);
  const start = memory.map({ size: gap + size, protection: Protection.none, name });
  if (start === 0) limitReached(`${name} does not fit in the guest's 4 GiB of memory`);
  memory.unmap(start, gap);
  const address = start + gap;
  for (const segment of segments) {
    memory.map({
      at: address + segment.offset,
      size: segment.size,
      protection: segment.protection,
      name: `${segment.name} of ${name}`,
      pageIn(page, offset) {
        if (offset >= segment.fileSize) return;
        source.read(
          page.subarray(0, segment.fileSize - offset),
          file.sliceOffset + segment.fileOffset + offset,
        );
      },
    });
  }
  return {
    address,
    size,
    slice: () => source.bytes().subarray(file.sliceOffset, file.sliceOffset + file.sliceSize),
  };
}
