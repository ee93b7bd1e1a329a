import {
  type Bundle,
  isPlistError,
  type PlistDictionary,
  stringAt,
  valueAt,
} from "@premain/app-bundle/plist";
import {
  type Address,
  abort,
  type ClassModel,
  foundation,
  type Guest,
  type GuestTask,
  id,
  instanceState,
  method,
  unmodelled,
} from "@premain/phase/guest";
import { missingInterfaceMessage } from "../../plan/missing-interfaces.ts";
import { bundleAt } from "../application/device.ts";
import { bundleOf, coderBundle } from "../resources/named-assets.ts";
import { hold, identify, newObject, raiseInconsistency, raiseInvalidArgument } from "../support/messages.ts";
import { modelClass } from "../support/model-class.ts";
import { copied, properties, readOnly, retained } from "../support/properties.ts";
import { instantiateNib, type Nib, readNibAt } from "./nib-loading.ts";

/** A compiled storyboard is a folder of nibs, with an `Info.plist` that lists its scenes. */
const storyboardState = instanceState(() => ({ path: "" }));
const storyboard = properties({ name: readOnly(copied()) });
const scene = properties({ sceneViewController: retained() });

const folderOf = (guest: Guest, self: Address): Bundle => bundleAt(guest, storyboardState(guest, self).path);

function indexOf(guest: Guest, self: Address): PlistDictionary {
  try {
    return folderOf(guest, self).info;
  } catch (error) {
    if (!isPlistError(error)) throw error;
    const message = `${folderOf(guest, self).infoPath} cannot be read: ${error.message}`;
    return abort(message, { code: "malformed", severity: "error", message });
  }
}

export function* storyboardNib(guest: Guest, self: Address, name: string): GuestTask<Nib> {
  const folder = folderOf(guest, self);
  const path =
    folder.findResource(`${name}.nib`) ??
    (yield* raiseInconsistency(guest, missingInterfaceMessage(name, "nib", folder.path)));
  return readNibAt(guest, path, coderBundle(guest, self));
}

function* instantiateScene(guest: Guest, self: Address, identifier: string): GuestTask<Address> {
  const index = indexOf(guest, self);
  const nibName = stringAt(index, "UIViewControllerIdentifiersToNibNames", identifier);
  if (nibName === undefined) {
    if (valueAt(index, "UIViewControllerIdentifiersToExternalStoryboardReferences", identifier))
      unmodelled("a reference from one storyboard to another");
    return yield* raiseInvalidArgument(
      guest,
      `Storyboard (${identify(guest, self)}) doesn't contain a view controller with identifier '${identifier}'`,
    );
  }
  const owner = newObject(guest, "UIStoryboardScene");
  const externals = yield* foundation(guest).dictionary([["UIStoryboardPlaceholder", self]]);
  yield* instantiateNib(guest, yield* storyboardNib(guest, self, nibName), owner, externals);
  return hold(guest, scene.sceneViewController(guest, owner));
}

export const storyboardClasses: readonly ClassModel[] = [
  modelClass("UIStoryboardScene", "NSObject", { properties: scene }),
  modelClass("UIStoryboard", "NSObject", {
    properties: storyboard,
    methods: () => ({
      "+storyboardWithName:bundle:": method([id, id], id, function* (guest, cls, nameString, bundle) {
        const [name, container] = [
          yield* foundation(guest).textOf(nameString),
          yield* bundleOf(guest, bundle),
        ];
        const path =
          container.findResource(`${name}.storyboardc`) ??
          (yield* raiseInvalidArgument(guest, missingInterfaceMessage(name, "storyboardc", container.path)));
        const created = newObject(guest, cls);
        storyboardState(guest, created).path = path;
        storyboard.name.set(guest, created, nameString);
        coderBundle.set(guest, created, bundle);
        return created;
      }),
      "-instantiateInitialViewController": method([], id, function* (guest, self) {
        const identifier = stringAt(indexOf(guest, self), "UIStoryboardDesignatedEntryPointIdentifier");
        return identifier === undefined ? 0 : yield* instantiateScene(guest, self, identifier);
      }),
      "-instantiateViewControllerWithIdentifier:": method([id], id, function* (guest, self, identifier) {
        return yield* instantiateScene(guest, self, yield* foundation(guest).textOf(identifier));
      }),
    }),
  }),
];
