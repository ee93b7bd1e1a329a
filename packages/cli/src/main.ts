import { isInputError } from "@premain/phase";
import { CommanderError } from "commander";
import { createProgram } from "./program.ts";
import { printable, stderr } from "./terminal.ts";

const STATUS_USAGE = 2;
const STATUS_CANNOT_GO_ON = 125;

function statusFor(error: unknown): number {
  // Commander has already printed the help, the version or its complaint.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : STATUS_USAGE;
  if (isInputError(error)) {
    stderr.lines([`premain: ${printable(error.message)}`]);
    return STATUS_USAGE;
  }
  const detail =
    process.env.PREMAIN_DEBUG && error instanceof Error ? error.stack : "Set PREMAIN_DEBUG=1 to see where.";
  stderr.lines([
    `premain: cannot go on: ${printable(error instanceof Error ? error.message : String(error))}`,
    `${detail}`,
  ]);
  return STATUS_CANNOT_GO_ON;
}

// All output is synchronous, so exiting at once loses nothing and skips tearing down the guest's memory.
createProgram((status) => process.exit(status))
  .parseAsync()
  .catch((error: unknown) => process.exit(statusFor(error)));
