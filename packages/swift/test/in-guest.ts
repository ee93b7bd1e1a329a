import { compose } from "@premain/composer";
import { exitHandlers, objcRuntime } from "@premain/phase/guest";

/** Launches a program that links Swift, and runs a task in it when it exits. */
export function runAtExit(path, task, { classes, ...options } = {}) {
  const library = {
    name: "driver",
    installNames: ["/usr/lib/swift/libswiftCore.dylib"],
    load: () => ({
      classes,
      attach: (guest) => exitHandlers(guest).add(() => objcRuntime(guest).withPool(task(guest)), 0),
    }),
  };
  return compose()
    .addLibrary(library)
    .run(path, { pipeline: "dyld2", seed: 1, ...options });
}
