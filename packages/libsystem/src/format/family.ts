import {
  type Address,
  type Arguments,
  type CTypes,
  type Exports,
  type Guest,
  type GuestTask,
  hostFunction,
  int,
  ptr,
  varargs,
} from "@premain/phase/guest";
import { currentLocale, type Locale, localeAt } from "../locale/locale.ts";

/** What a function of the `printf` or `scanf` families is to convert. */
export interface FormatCall {
  readonly locale: Locale;
  readonly format: Address;
  /** A `va_list`. */
  readonly args: Address;
}

/**
 * The forms of such a function: `name` and `vname`, and for those of `<xlocale.h>` also `name_l` and `vname_l`.
 * `leading` lists the parameters before the locale and the format.
 */
export function formatFamily<const P extends CTypes>(
  name: string,
  leading: P,
  body: (guest: Guest, call: FormatCall, ...args: Arguments<P>) => number | GuestTask<number>,
): Exports {
  const form = (list: typeof ptr, takesLocale: boolean): Exports[string] =>
    hostFunction([...leading, ...(takesLocale ? [ptr] : []), ptr, list] as CTypes, int, (guest, ...all) => {
      const [format, args] = [all[all.length - 2] as Address, all[all.length - 1] as Address];
      const locale = takesLocale ? localeAt(guest, all[leading.length] as Address) : currentLocale(guest);
      return body(guest, { locale, format, args }, ...(all as Arguments<P>));
    });
  // `__sprintf_chk` has `__vsprintf_chk`.
  const withList = name.replace(/^_*/, "$&v");
  return {
    [name]: form(varargs, false),
    [withList]: form(ptr, false),
    ...(/(printf|scanf)$/.test(name) && {
      [`${name}_l`]: form(varargs, true),
      [`${withList}_l`]: form(ptr, true),
    }),
  };
}
