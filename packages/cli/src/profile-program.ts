// The command lines of `profile` and `diff`.
import { type Command, Option } from "commander";
import { examples, TARGET, withLaunchOptions } from "./options.ts";

function withProfileOptions(command: Command): Command {
  return withLaunchOptions(command)
    .option(
      "--budget <file>",
      'exit 1 past these JSON limits, such as {"instructions": 3000000, "dylibs": 6}',
    )
    .option(
      "--dsym <path>",
      "name stripped functions from a .dSYM, or a folder of them (repeatable)",
      (path, earlier: string[] = []) => [...earlier, path],
    )
    .option("--details", "list everything, rather than one screen");
}

export function addProfileCommands(program: Command, finish: (status: number) => void): void {
  withProfileOptions(program.command("profile"))
    .description("show what runs at launch, in what order, and at what cost")
    .argument("<target>", TARGET)
    .option("--html <file>", "also write a page that works offline")
    .option("--trace <file>", "also write a Chrome trace, for Perfetto")
    .option("--order-file <file>", "also write the functions in first-call order, for ld -order_file")
    .addHelpText(
      "after",
      examples(
        "profile App.ipa",
        "profile --html launch.html --dsym App.app.dSYM App.ipa",
        "profile --budget budget.json Kit.xcframework",
      ),
    )
    .action(async (target, flags) =>
      finish(await (await import("./commands/profile.ts")).profile(target, flags)),
    );

  withProfileOptions(program.command("diff"))
    .description("show what a change did to launch")
    .argument("<before>", "a target, or a file that profile --json wrote")
    .argument("<after>", "the same, for the later build")
    .addOption(new Option("--markdown", "print Markdown, for a pull request").conflicts(["json", "details"]))
    .addHelpText(
      "after",
      examples("diff Old.ipa New.ipa", "diff --budget budget.json --markdown main.json App.ipa"),
    )
    .action(async (before, after, flags) =>
      finish(await (await import("./commands/diff.ts")).diff(before, after, flags)),
    );
}
