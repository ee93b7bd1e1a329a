// The record of what planners asked of the files, which is what a closure is validated against.
import { posix } from "node:path";
import type { Files } from "@premain/phase";
import type { Device } from "@premain/vfs";
import { digest } from "./digest.ts";

type Question = keyof Files;

export interface Observation {
  readonly question: Question;
  readonly path: string;
  /** For `read`, the file's stamp or else a digest of its bytes. Empty when nothing was there. */
  readonly answer: string;
}

const DIGEST = "digest ";

function contentDigest({ files }: Device, path: string): string {
  const bytes = files.read(path);
  return bytes ? DIGEST + digest(bytes).toString("hex") : "";
}

function ask(device: Device, question: Question, path: string): string {
  if (question === "read") return device.stamp(path) ?? contentDigest(device, path);
  const answer = device.files[question](path);
  return answer ? JSON.stringify(answer) : "";
}

/** The device's files, and a function that lists what has been asked of them. */
export function recordFiles(device: Device): { files: Files; observations(): Observation[] } {
  const asked = new Map<string, [Question, string]>();
  const recording = <Q extends Question>(question: Q): Files[Q] =>
    ((path: string) => {
      asked.set(`${question} ${path}`, [question, path]);
      return device.files[question](path);
    }) as Files[Q];
  return {
    files: {
      stat: recording("stat"),
      read: recording("read"),
      list: recording("list"),
      isNeighbour: recording("isNeighbour"),
    },
    observations: () =>
      [...asked.values()].map(([question, path]) => ({
        question,
        path,
        answer: ask(device, question, path),
      })),
  };
}

/** Says what has changed since the observations were made, if anything has. */
export function firstChange(device: Device, observations: readonly Observation[]): string | undefined {
  for (const { question, path, answer } of observations) {
    const now = answer.startsWith(DIGEST) ? contentDigest(device, path) : ask(device, question, path);
    if (now === answer) continue;
    if (answer === "" && device.files.stat(path)) return `${path} appeared`;
    return device.files.stat(path) ? `${posix.basename(path)} changed` : `${path} is gone`;
  }
  return undefined;
}

/** A file that was too fresh for a stamp has one now, which spares later launches from digesting it. */
export function withStamps(device: Device, observations: readonly Observation[]): Observation[] | undefined {
  const settled = observations.map((each) =>
    each.answer.startsWith(DIGEST) ? { ...each, answer: device.stamp(each.path) ?? each.answer } : each,
  );
  return settled.some(({ answer }, index) => answer !== observations[index].answer) ? settled : undefined;
}
