// The command line. Each command's code is loaded only when it runs, which keeps start-up short.
import { Command } from "commander";
import manifest from "../package.json" with { type: "json" };
import { examples, TARGET, withCacheOption, withDeviceOptions, withLaunchOptions } from "./options.ts";
import { addProfileCommands } from "./profile-program.ts";
import { printable, stderr, stdout } from "./terminal.ts";

/** `finish` takes the command's exit status. */
export function createProgram(finish: (status: number) => void): Command {
  const program = new Command("premain")
    .description("Launch Apple programs and iOS apps, with no Mac and no Apple files.")
    .version(manifest.version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({
      writeOut: (text) => stdout.write(text),
      writeErr: (text) => stderr.write(text),
      outputError: (text, write) =>
        write(text.replace(/^error: /, "premain: ").replace(/[^\n]+/g, printable)),
    })
    .addHelpText(
      "after",
      examples("check App.ipa", "profile App.ipa", "run --narrate App.app", "run ./tool --version"),
    );

  withLaunchOptions(program.command("run"))
    .description("run a program, or an app to its first frame")
    .argument("<target>", TARGET)
    .argument("[args...]", "arguments for the guest")
    .option("--narrate", "show each phase and each of the loader's steps as it happens")
    .passThroughOptions()
    .addHelpText(
      "after",
      examples(
        "run bin/pg_ctl --version",
        "run --mount .:rw ./7za a out.7z notes.txt",
        "run --events background,foreground App.ipa",
      ),
    )
    .action(async (target, args, flags) =>
      finish(await (await import("./commands/run.ts")).run(target, args, flags)),
    );

  withDeviceOptions(program.command("check"))
    .description("say whether a target will launch, and if not, why")
    .argument("<target...>", TARGET)
    .option("--sarif <file>", "also write the findings as SARIF")
    .option("--annotations", "also print the findings as GitHub Actions annotations")
    .addHelpText("after", examples("check App.ipa", "check --os 15 --sdk iPhoneOS.sdk Kit.xcframework"))
    .action(async (targets, flags) =>
      finish(await (await import("./commands/check.ts")).check(targets, flags)),
    );

  program
    .command("inspect")
    .description("show what is in one file")
    .argument("<file>", "a Mach-O file or static archive; for a bundle, its executable")
    .option("--load-commands", "the header and load commands")
    .option("--deps", "linked libraries and run paths")
    .option("--fixups", "rebases and binds, a line each")
    .option("--exports", "exported symbols")
    .option("--symbols", "the symbol table")
    .option("--objc", "Objective-C classes, categories and protocols")
    .option("--signature", "the code signature, verified, and its entitlements")
    .option("--arch <name>", "only this slice")
    .option("--json", "print one JSON document and nothing else")
    .addHelpText("after", examples("inspect Kit.framework/Kit", "inspect --deps --arch arm64 libkit.dylib"))
    .action(async (file, flags) =>
      finish(await (await import("./commands/inspect.ts")).inspect(file, flags)),
    );

  addProfileCommands(program, finish);

  const closure = program
    .command("closure")
    .description("build, show or clear dyld3 launch closures")
    .addHelpText("after", examples("closure build App.ipa", "closure show App.ipa", "closure clear"));
  for (const [action, description] of [
    ["build", "plan a launch now and store it"],
    ["show", "print a target's closure, and whether it is still valid"],
  ] as const) {
    withCacheOption(withDeviceOptions(closure.command(action)))
      .description(description)
      .argument("<target>", TARGET)
      .action(async (target, flags) =>
        finish(await (await import("./commands/closure.ts")).closure(action, target, flags)),
      );
  }
  withCacheOption(closure.command("clear"))
    .description("delete every stored closure")
    .option("--json", "print one JSON document and nothing else")
    .action(async (flags) => finish(await (await import("./commands/closure.ts")).clear(flags)));

  return program;
}
