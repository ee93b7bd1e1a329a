import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import type { Files } from "@premain/phase";

/** What a planner might reach for, and whose answer no closure could validate. */
const SOURCES: readonly [owner: object, label: string, names: string][] = [
  [Date, "Date", "now"],
  [Math, "Math", "random"],
  [performance, "performance", "now"],
  [process, "process", "cwd hrtime"],
  [
    fs,
    "fs",
    "accessSync existsSync lstatSync openSync readdirSync readFileSync realpathSync statSync writeFileSync",
  ],
];

/** Runs a planner, and names the ambient sources that it used other than through `files`. */
export function watchingAmbient<T>(files: Files, plan: (files: Files) => T): { result: T; used: string[] } {
  const used = new Set<string>();
  let watching = true;
  const unwatched = <R>(call: () => R): R => {
    const before = watching;
    watching = false;
    try {
      return call();
    } finally {
      watching = before;
    }
  };
  const spyOn = (owner: object, name: string, label: string): (() => void) => {
    const original = Reflect.get(owner, name);
    const note = (): void => void (watching && used.add(label));
    const spy = new Proxy(original, {
      apply(target, self, args) {
        note();
        return unwatched(() => Reflect.apply(target, self, args));
      },
      get(target, key) {
        if (typeof target !== "function") note();
        return Reflect.get(target, key);
      },
    });
    Reflect.set(owner, name, spy);
    return () => Reflect.set(owner, name, original);
  };

  const restores = SOURCES.flatMap(([owner, label, names]) =>
    names.split(" ").map((name) => spyOn(owner, name, `${label}.${name}`)),
  );
  restores.push(spyOn(process, "env", "process.env"));
  syncBuiltinESMExports();
  try {
    const result = plan({
      stat: (path) => unwatched(() => files.stat(path)),
      read: (path) => unwatched(() => files.read(path)),
      list: (path) => unwatched(() => files.list(path)),
      isNeighbour: (path) => unwatched(() => files.isNeighbour(path)),
    });
    return { result, used: [...used] };
  } finally {
    for (const restore of restores) restore();
    syncBuiltinESMExports();
  }
}
