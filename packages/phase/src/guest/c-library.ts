import type { Address } from "./c-types.ts";
import { type Service, service } from "./guest.ts";

/** A conversion that the caller of {@link CLibrary.format} prints itself. */
export interface OwnConversion {
  /** Its letter, such as `@`. */
  readonly conversion: string;
  /** The argument: an integer for `c` and `C`, otherwise a pointer. */
  readonly value: number;
  readonly precision?: number;
  /** Applies the conversion's width and `-` flag to the text. */
  pad(text: string): string;
}

/** Parts of the C library that the models above it build on. */
export interface CLibrary {
  /**
   * `vsnprintf` over a JavaScript string, positional arguments included. `args` is a `va_list`. Text and
   * numbers come back as strings, and each conversion whose letter is in `own` as a piece to print.
   * A `%s` that is left to the C library gives one character for each byte.
   */
  format(format: string, args: Address, own: string): (string | OwnConversion)[];
  /** The variable as the guest's `getenv` would give it now. */
  getenv(name: string): string | undefined;
  /** Every variable in `environ` now. */
  environment(): Record<string, string>;
  /** A fact about the device, as `sysctlbyname` gives it: `hw.ncpu`, `hw.memsize`, `kern.hostname`, … */
  sysctl(name: string): string | number | undefined;
}

export const cLibrary: Service<CLibrary> = service("c-library");
