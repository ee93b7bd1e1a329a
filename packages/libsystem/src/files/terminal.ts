import {
  type Exports,
  FileError,
  type Guest,
  type HostFunction,
  hostFunction,
  int,
  long,
  named,
  ptr,
  uint,
  unmodelled,
  varargs,
} from "@premain/phase/guest";
import { descriptors } from "./descriptors.ts";
import { pointerCall, statusCall, withErrno } from "./failure.ts";
import { OpenFlag, StandardStream } from "./open-file.ts";

const Request = {
  closeOnExec: 0x20006601,
  keepOnExec: 0x20006602,
  nonBlocking: 0x8004667e,
  unread: 0x4004667f,
} as const;
const INPUT_SPEED = 56;
const OUTPUT_SPEED = 64;

function notATerminal(guest: Guest, descriptor: number): never {
  descriptors(guest).entry(descriptor);
  throw new FileError("ENOTTY");
}

function speedSetter(...fields: number[]): HostFunction {
  return statusCall([ptr, long], ({ memory }, termios, speed) => {
    for (const field of fields) memory.store(long, termios + field, speed);
  });
}

/** `<termios.h>` and `<sys/ioctl.h>`. No descriptor is a terminal. */
export const terminalHeader: Exports = {
  ...named("isatty ttyname", pointerCall([int], notATerminal)),
  ttyname_r: hostFunction([int], int, (guest, descriptor) => {
    withErrno(guest, () => notATerminal(guest, descriptor));
    return guest.errno;
  }),
  ...named(
    "tcgetattr tcsetattr tcdrain tcflush tcflow tcsendbreak tcgetpgrp tcsetpgrp tcgetsid",
    statusCall([int], notATerminal),
  ),
  cfgetispeed: hostFunction([ptr], long, ({ memory }, termios) => memory.load(long, termios + INPUT_SPEED)),
  cfgetospeed: hostFunction([ptr], long, ({ memory }, termios) => memory.load(long, termios + OUTPUT_SPEED)),
  cfsetispeed: speedSetter(INPUT_SPEED),
  cfsetospeed: speedSetter(OUTPUT_SPEED),
  cfsetspeed: speedSetter(INPUT_SPEED, OUTPUT_SPEED),

  ioctl: statusCall([int, uint, varargs], (guest, descriptor, request, rest) => {
    const { memory } = guest;
    const entry = descriptors(guest).entry(descriptor);
    const { file } = entry;
    if (request === Request.closeOnExec || request === Request.keepOnExec) {
      entry.closeOnExec = request === Request.closeOnExec;
    } else if (request === Request.nonBlocking) {
      file.flags =
        (file.flags & ~OpenFlag.nonBlocking) | (memory.i32(memory.pointer(rest)) ? OpenFlag.nonBlocking : 0);
    } else if (request === Request.unread) {
      if (file instanceof StandardStream && file.readable) unmodelled("ioctl FIONREAD on standard input");
      memory.setU32(memory.pointer(rest), file.available("read"));
    } else notATerminal(guest, descriptor);
  }),
};
