import {
  type Address,
  type Exports,
  type FileStatus,
  type Guest,
  type GuestTask,
  hostFunction,
  int,
  long,
  ptr,
  sizeT,
  unmodelled,
} from "@premain/phase/guest";
import { fail } from "../errno.ts";
import { descriptors } from "../files/descriptors.ts";
import { valueCall } from "../files/failure.ts";
import { OpenFile, OpenFlag } from "../files/open-file.ts";
import { createPipe } from "../files/pipes.ts";
import { eachNamed } from "../symbols.ts";

const AF_UNIX = 1;
const SOCK_STREAM = 1;
const SO_NOSIGPIPE = 0x1022;
const MSG_NOSIGNAL = 0x80000;

/** One end of a local stream socket: a pipe each way. A write to one never waits, and raises no signal. */
class SocketEnd extends OpenFile {
  readonly #incoming: OpenFile;
  readonly #outgoing: OpenFile;

  constructor(incoming: OpenFile, outgoing: OpenFile) {
    super(OpenFlag.readWrite);
    this.#incoming = incoming;
    this.#outgoing = outgoing;
  }

  override get isHungUp(): boolean {
    return this.#incoming.isHungUp;
  }

  override isReady(direction: "read" | "write"): boolean {
    return (direction === "read" ? this.#incoming : this.#outgoing).isReady(direction);
  }

  override available(direction: "read" | "write"): number {
    return (direction === "read" ? this.#incoming : this.#outgoing).available(direction);
  }

  read(buffer: Uint8Array): GuestTask<number> {
    this.#incoming.flags = OpenFlag.readOnly | (this.flags & OpenFlag.nonBlocking);
    return this.#incoming.read(buffer);
  }

  write(bytes: Uint8Array): void {
    this.#outgoing.write(bytes);
  }

  stat(): FileStatus {
    return this.#incoming.stat();
  }

  protected override close(): void {
    this.#incoming.release();
    this.#outgoing.release();
  }
}

/** The two ends of a new pipe, with no descriptors. */
function barePipe(guest: Guest): OpenFile[] {
  const table = descriptors(guest);
  return createPipe(guest).map((descriptor) => {
    const end = table.file(descriptor);
    end.references++;
    table.close(descriptor);
    return end;
  });
}

function socketPair(guest: Guest, domain: number, type: number, _protocol: number, result: Address): number {
  if (domain !== AF_UNIX) return fail(guest, "EOPNOTSUPP");
  if (type !== SOCK_STREAM) unmodelled("socketpair for datagrams");
  const [there, back] = [barePipe(guest), barePipe(guest)];
  guest.memory.setU32(result, descriptors(guest).add(new SocketEnd(back[0], there[1])));
  guest.memory.setU32(result + 4, descriptors(guest).add(new SocketEnd(there[0], back[1])));
  return 0;
}

const isSocket = (guest: Guest, descriptor: number): boolean =>
  descriptors(guest).file(descriptor) instanceof SocketEnd;

function transfer(
  name: string,
  move: (guest: Guest, descriptor: number, buffer: Address, size: number) => number | GuestTask<number>,
): Exports[string] {
  return valueCall([int, ptr, sizeT, int], long, (guest, descriptor, buffer, size, flags) => {
    if (!isSocket(guest, descriptor)) return fail(guest, "ENOTSOCK");
    return flags & ~MSG_NOSIGNAL
      ? unmodelled(`${name} with flags ${flags}`)
      : move(guest, descriptor, buffer, size);
  });
}

function otherCall(name: string): Exports[string] {
  return valueCall([int], int, (guest, descriptor) =>
    isSocket(guest, descriptor) ? unmodelled(name) : fail(guest, "ENOTSOCK"),
  );
}

/** `<sys/socket.h>`. The only sockets are the pairs with which a program wakes itself. */
export const socketHeader = (): Exports => ({
  // The error is the one that the App Sandbox gives.
  socket: hostFunction([], int, (guest) => {
    guest.work("network", 1, "socket");
    return fail(guest, "EPERM");
  }),
  socketpair: valueCall([int, int, int, ptr], int, socketPair),
  send: transfer("send", (guest, descriptor, buffer, size) =>
    descriptors(guest).write(descriptor, guest.memory.bytes(buffer, size)),
  ),
  recv: transfer("recv", (guest, descriptor, buffer, size) =>
    descriptors(guest).read(descriptor, guest.memory.writable(buffer, size)),
  ),
  setsockopt: valueCall([int, int, int], int, (guest, descriptor, _level, option) => {
    if (!isSocket(guest, descriptor)) return fail(guest, "ENOTSOCK");
    return option === SO_NOSIGPIPE ? 0 : unmodelled(`setsockopt with option ${option}`);
  }),
  ...eachNamed(
    "accept bind connect connectx listen getpeername getpeereid getsockname getsockopt shutdown recvfrom recvmsg sendmsg sendto",
    otherCall,
  ),
});
