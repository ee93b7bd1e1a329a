import {
  type Address,
  type Arguments,
  abort,
  type CType,
  type CTypes,
  type Exports,
  type Guest,
  type GuestTask,
  type GuestThread,
  guestState,
  hostFunction,
  ptr,
} from "@premain/phase/guest";

/** In the order of `LC_COLLATE` (1) to `LC_MESSAGES` (6). */
export const CATEGORIES = ["COLLATE", "CTYPE", "MONETARY", "NUMERIC", "TIME", "MESSAGES"] as const;
export type Category = (typeof CATEGORIES)[number];

/** The name of the locale that each category follows. */
export type Locale = Readonly<Record<Category, string>>;

export const C_LOCALE: Locale = {
  COLLATE: "C",
  CTYPE: "C",
  MONETARY: "C",
  NUMERIC: "C",
  TIME: "C",
  MESSAGES: "C",
};

export const LC_GLOBAL_LOCALE = -1;

interface Locales {
  global: Locale;
  readonly handles: Map<Address, Locale>;
  /** What `uselocale` chose. */
  readonly ofThread: WeakMap<GuestThread, Address>;
}

export const locales: (guest: Guest) => Locales = guestState<Locales>(() => ({
  global: C_LOCALE,
  handles: new Map(),
  ofThread: new WeakMap(),
}));

/** The locale behind a `locale_t`. On Darwin a null one is the C locale. */
export function localeAt(guest: Guest, handle: Address): Locale {
  if (handle === 0) return C_LOCALE;
  const { global, handles } = locales(guest);
  if (handle === LC_GLOBAL_LOCALE) return global;
  return handles.get(handle) ?? abort(`0x${handle.toString(16)} is not a live locale_t`);
}

export function currentLocale(guest: Guest): Locale {
  return localeAt(guest, locales(guest).ofThread.get(guest.threads.current) ?? LC_GLOBAL_LOCALE);
}

export function isUtf8(locale: Locale): boolean {
  // Darwin's locales that name no codeset use UTF-8.
  return locale.CTYPE !== "C" && locale.CTYPE !== "POSIX";
}

/** Whether the category follows the conventions of the United States, and not those of C. */
export function isAmerican(locale: Locale, category: Category): boolean {
  return locale[category].startsWith("en_US");
}

/** A function, and its `_l` twin of `<xlocale.h>`, which takes a `locale_t` last. */
export function localized<const P extends CTypes, R>(
  name: string,
  parameters: P,
  returns: CType<R>,
  body: (guest: Guest, locale: Locale, ...args: Arguments<P>) => NoInfer<R> | GuestTask<NoInfer<R>>,
): Exports {
  return {
    [name]: hostFunction(parameters, returns, (guest, ...args) => body(guest, currentLocale(guest), ...args)),
    [`${name}_l`]: hostFunction([...parameters, ptr] as CTypes, returns, (guest, ...args) =>
      body(guest, localeAt(guest, args.at(-1) as Address), ...(args as Arguments<P>)),
    ),
  };
}
