import { compose } from "@premain/composer";
import { double, hostFunction, int, none, ptr, type SystemLibrary } from "@premain/phase/guest";

const battery: SystemLibrary = {
  name: "Battery",
  installNames: ["/System/Library/Frameworks/Battery.framework/Battery"],
  load: () => ({
    exports: [
      {
        BatteryLevel: hostFunction([], double, () => 0.8),
        // A function that calls back into the guest is a generator.
        BatteryForEachCell: hostFunction([ptr], none, function* (guest, visit) {
          for (const cell of [1, 2]) yield* guest.call(visit, [int], none, cell);
        }),
      },
    ],
  }),
};

const program = "../../fixtures/built/examples/battery";
console.log(`Without the model: ${(await compose().run(program)).stop?.message}`);
console.log(`With it:\n${(await compose().addLibrary(battery).run(program)).stdout}`);
