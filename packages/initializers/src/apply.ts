import type { ApplyContext, ImageInitializers, InitializersPlan } from "@premain/phase";
import {
  exitHandlers,
  type Guest,
  type GuestTask,
  guestProcess,
  int,
  type LoadedImage,
  loader,
  none,
  ptr,
} from "@premain/phase/guest";

const STEPS = {
  dyld2: {
    launch: "dyld::initializeMainExecutable",
    dlopen: "dyld::runInitializers",
    image: "ImageLoader::recursiveInitialization",
    constructors: "ImageLoaderMachO::doModInitFunctions",
  },
  dyld3: {
    launch: "dyld3::AllImages::runStartupInitialzers",
    dlopen: "dyld3::AllImages::runInitialzersBottomUp",
    image: "dyld3::AllImages::runAllInitializersInImage",
    constructors: undefined,
  },
} as const;

export function* applyInitializers(plan: InitializersPlan, context: ApplyContext<"image-loader">): GuestTask {
  const { guest, pipeline, batch } = context;
  const { first } = context.plans["image-loader"];
  const steps = STEPS[pipeline];
  yield* loader(guest).notifyMapped(loader(guest).images.filter(({ index }) => index >= first));

  function* initialize(image: LoadedImage, calls: ImageInitializers): GuestTask {
    yield* loader(guest).beginInitializing(image);
    const constructors = runConstructors(guest, image, calls);
    if (steps.constructors && calls.constructors.length > 0) {
      yield* guest.span({ kind: "step", name: steps.constructors, detail: image.name }, constructors);
    } else {
      yield* constructors;
    }
  }

  function* bottomUp(): GuestTask {
    for (const calls of plan.order) {
      const image = loader(guest).image(calls.image);
      // A dlopen from an earlier initializer may have got here first.
      if (image.initialized) continue;
      yield* guest.span({ kind: "step", name: steps.image, detail: image.name }, initialize(image, calls));
    }
  }
  yield* guest.span({ kind: "step", name: steps[batch.kind] }, bottomUp());
}

function* runConstructors(
  guest: Guest,
  image: LoadedImage,
  { constructors, terminators }: ImageInitializers,
): GuestTask {
  const { args, argv, envp, apple, programVars } = guestProcess(guest);
  for (const { offset, name } of constructors) {
    const call = guest.call(
      image.address + offset,
      [int, ptr, ptr, ptr, ptr],
      none,
      args.length,
      argv,
      envp,
      apple,
      programVars,
    );
    yield* guest.attempt(
      { kind: "constructor", name, image: image.name, address: image.address + offset },
      call,
    );
  }
  // dyld does not run static terminators on arm64e.
  if (image.file?.arch === "arm64e") return;
  for (const { offset, name } of terminators) {
    const terminate = (): GuestTask =>
      guest.span(
        { kind: "terminator", name, image: image.name, address: image.address + offset },
        guest.call(image.address + offset, [], none),
      );
    exitHandlers(guest).add(terminate, image.address);
  }
}
