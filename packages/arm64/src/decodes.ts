import { findEncoding } from "./semantics/encodings.ts";
import { WordMachine } from "./semantics/word-machine.ts";

/** Whether the CPU can execute this instruction word. */
export function decodes(word: number): boolean {
  const machine = new WordMachine(word, 0);
  const encoding = findEncoding(word);
  encoding?.execute(machine);
  return encoding !== undefined && !machine.isUndefined;
}
