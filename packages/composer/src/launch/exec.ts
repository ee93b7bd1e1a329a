// What the kernel gives a new process: its folders, its streams, and the strings on its stack.
import { posix } from "node:path";
import { CPU_FEATURES } from "@premain/kernel";
import { type ExecPlan, InputError, runsOnMac } from "@premain/phase";
import {
  type Address,
  fileSystem,
  type Guest,
  type GuestTask,
  guestProcess,
  type Process,
  provide,
} from "@premain/phase/guest";
import { toGuestPath } from "@premain/vfs";
import type { LaunchOptions } from "../options.ts";
import type { Subject } from "../subject.ts";

export const PID = 1000;
/** Darwin's `ARG_MAX`. */
const MAX_ARGUMENT_BYTES = 1024 * 1024;
/** Half of the guest's memory. */
const MAX_STACK_SIZE = 2 ** 31;
const CONTAINER = "/private/var/mobile/Containers/Data/Application/00000000-0000-4000-8000-000000000001";
const MAC_FOLDERS = { home: "/Users/guest", temporary: "/private/var/folders/zz/guest/T" };
const DEVICE_FOLDERS = { home: CONTAINER, temporary: `${CONTAINER}/tmp` };

export function mainStackSize({ entry, file }: ExecPlan): number {
  const usualSize = (runsOnMac(file.platform) ? 8 : 1) * 1024 * 1024;
  if ((entry?.stackSize ?? 0) > MAX_STACK_SIZE)
    throw new InputError(
      `The program asks for a stack of ${entry?.stackSize} bytes, and premain's limit is 2 GiB`,
    );
  return (entry?.stackSize || usualSize) + MAX_ARGUMENT_BYTES;
}

/** Provides the process and file system services. */
export function exec(guest: Guest, subject: Subject, plan: ExecPlan, options: LaunchOptions): Process {
  const { home, temporary } = plan.file.platform === "macOS" ? MAC_FOLDERS : DEVICE_FOLDERS;
  const { bundle, library } = subject.options;
  const workingDirectory =
    options.workingDirectory ?? (bundle || library || options.profile ? "/" : toGuestPath(process.cwd()));
  const args = [plan.path, ...(options.args ?? [])];
  const environment = { HOME: home, TMPDIR: `${temporary}/`, ...options.env };
  const randomWord = (): string =>
    `0x${[0, 1].map(() => guest.random.u32().toString(16).padStart(8, "0")).join("")}`;
  const apple = [
    `executable_path=${plan.path}`,
    `stack_guard=${randomWord()}`,
    `malloc_entropy=${randomWord()},${randomWord()}`,
    `ptr_munge=${randomWord()}`,
  ];
  const vectors = buildStack(guest, [
    args,
    Object.entries(environment).map(([name, value]) => `${name}=${value}`),
    apple,
  ]);
  const encoder = new TextEncoder();

  const created: Process = {
    pid: PID,
    platform: plan.file.platform,
    os: plan.os.newest,
    executable: plan.path,
    bundle,
    home,
    temporary,
    workingDirectory,
    args,
    environment,
    argv: vectors[0],
    envp: vectors[1],
    apple: vectors[2],
    programVars: placeProgramVars(guest, args, vectors[0], vectors[1]),
    events: options.events ?? [],
    cpuFeatures: CPU_FEATURES,
    // The bytes are copied, since they may be a view of guest memory.
    write: (stream, data) =>
      guest.emit({
        type: "output",
        stream,
        bytes: typeof data === "string" ? encoder.encode(data) : Uint8Array.from(data),
      }),
    readInput: inputReader(guest, options.stdin ?? ""),
  };
  provide(guest, guestProcess, created);
  const now = (): number => guest.clock.epoch + guest.clock.now() / 1e9;
  provide(
    guest,
    fileSystem,
    subject.device.fileSystem({ home, temporary, workingDirectory, now, fillRandom: guest.random.fill }),
  );
  return created;
}

/** Lays out `argc`, the null-terminated vectors one after another, and their strings above. Gives each vector's address. */
function buildStack({ memory, registers }: Guest, vectors: readonly (readonly string[])[]): Address[] {
  const strings = vectors.map((vector) => vector.map((text) => Buffer.from(`${text}\0`)));
  const textSize = strings.flat().reduce((sum, bytes) => sum + bytes.length, 0);
  const wordCount = 1 + strings.flat().length + vectors.length;
  if (textSize + 8 * wordCount > MAX_ARGUMENT_BYTES)
    throw new InputError("The guest's argument list is too long");

  let text = registers.sp - textSize;
  registers.sp = Math.floor((text - 8 * wordCount) / 16) * 16;
  memory.setPointer(registers.sp, vectors[0].length);
  let word = registers.sp + 8;
  return strings.map((vector) => {
    const start = word;
    for (const bytes of vector) {
      memory.write(text, bytes);
      memory.setPointer(word, text);
      text += bytes.length;
      word += 8;
    }
    word += 8;
    return start;
  });
}

/** The header, in the first field, is filled in when the executable is mapped. The variables follow the fields. */
function placeProgramVars(
  { heap, memory }: Guest,
  args: readonly string[],
  argv: Address,
  envp: Address,
): Address {
  const programName =
    memory.pointer(argv) + Buffer.byteLength(args[0]) - Buffer.byteLength(posix.basename(args[0]));
  const values = [args.length, argv, envp, programName];
  const vars = heap.allocate(8 + 16 * values.length);
  for (const [index, value] of values.entries()) {
    const variable = vars + 8 * (1 + values.length + index);
    memory.setPointer(variable, value);
    memory.setPointer(vars + 8 * (1 + index), variable);
  }
  return vars;
}

function inputReader(guest: Guest, stdin: NonNullable<LaunchOptions["stdin"]>): Process["readInput"] {
  let rest = typeof stdin === "function" ? new Uint8Array() : Buffer.from(stdin);
  return function* (buffer): GuestTask<number> {
    if (typeof stdin === "function") return yield* guest.await(Promise.resolve(stdin(buffer)));
    const taken = rest.subarray(0, buffer.length);
    buffer.set(taken);
    rest = rest.subarray(taken.length);
    return taken.length;
  };
}
