import { bool, type Exports, guestProcess, hostFunction, ptr, uint } from "@premain/phase/guest";

/** `PLATFORM_` numbers in `<mach-o/loader.h>`, without the simulators, which go by their devices here. */
const PLATFORMS: Partial<Record<string, readonly number[]>> = {
  macOS: [1],
  iOS: [2],
  tvOS: [3],
  watchOS: [4],
  bridgeOS: [5],
  macCatalyst: [6, 2],
  driverKit: [10],
  visionOS: [11],
};

/** What `@available` and `__builtin_available` call. */
export const availabilityCheck: Exports = {
  _availability_version_check: hostFunction([uint, ptr], bool, (guest, count, versions) => {
    const { platform, os } = guestProcess(guest);
    const own = PLATFORMS[platform.replace("-simulator", "")] ?? [];
    for (let index = 0; index < count; index++) {
      const entry = versions + 8 * index;
      if (own.includes(guest.memory.u32(entry))) return os >= guest.memory.u32(entry + 4);
    }
    // The `*` of the check.
    return true;
  }),
};
