import {
  type Address,
  bool,
  type Exports,
  type Guest,
  guestState,
  hostFunction,
  none,
  objcClass,
  ptr,
  uint,
} from "@premain/phase/guest";
import { classAt } from "../runtime/classes.ts";
import { formatAttributes, type PropertyAttribute, parseAttributes } from "../runtime/encodings.ts";
import {
  allocatePointers,
  CategoryField,
  listEntries,
  PropertyField,
  patchPointer,
  pointersAt,
  ReadOnlyField,
  stringAt,
} from "../runtime/layout.ts";
import { notePartialList } from "../runtime/probes.ts";
import type { RuntimeClass } from "../runtime/runtime-class.ts";
import { keepString, lastingString } from "../runtime/strings.ts";
import { copyOut } from "./copy-out.ts";

/** What `class_addProperty` has given each class, the newest first. */
const added = guestState(() => new WeakMap<RuntimeClass, Address[]>());

function propertiesOf(guest: Guest, cls: RuntimeClass): Address[] {
  const { memory } = guest;
  notePartialList(guest, cls, "properties");
  const categoryFields = cls.identity.categories
    .filter(({ hasClassProperties }) => hasClassProperties || !cls.isMeta)
    .map(
      ({ address }) =>
        address + (cls.isMeta ? CategoryField.classProperties : CategoryField.instanceProperties),
    );
  const fields = [...categoryFields.reverse(), cls.readOnly + ReadOnlyField.properties];
  return [
    ...(added(guest).get(cls) ?? []),
    ...fields.flatMap((field) => listEntries(memory, memory.pointer(field))),
  ];
}

export function propertyNamed(guest: Guest, properties: readonly Address[], name: Address): Address {
  const text = name === 0 ? undefined : guest.memory.cString(name);
  return properties.find((property) => stringAt(guest.memory, property + PropertyField.name) === text) ?? 0;
}

function getProperty(guest: Guest, cls: Address, name: Address): Address {
  const lineage = cls === 0 ? [] : classAt(guest, cls).lineage();
  return propertyNamed(
    guest,
    lineage.flatMap((owner) => propertiesOf(guest, owner)),
    name,
  );
}

/** The attribute string for an array of `objc_property_attribute_t`. One with a null value is left out. */
function joinAttributes({ memory, heap }: Guest, array: Address, count: number): Address {
  const pointers = pointersAt(memory, array, count * 2);
  const attributes = pointers.flatMap((name, index) =>
    index % 2 === 0 && pointers[index + 1] !== 0
      ? { name: memory.cString(name), value: memory.cString(pointers[index + 1]) }
      : [],
  );
  return heap.allocateString(formatAttributes(attributes));
}

export function createProperty(guest: Guest, name: Address, attributes: Address, count: number): Address {
  return allocatePointers(guest, [keepString(guest, name), joinAttributes(guest, attributes, count)]);
}

function addProperty(
  guest: Guest,
  address: Address,
  name: Address,
  attributes: Address,
  count: number,
): boolean {
  if (address === 0 || name === 0 || getProperty(guest, address, name) !== 0) return false;
  const cls = classAt(guest, address);
  added(guest).set(cls, [createProperty(guest, name, attributes, count), ...(added(guest).get(cls) ?? [])]);
  return true;
}

function attributesOf(guest: Guest, property: Address): PropertyAttribute[] {
  return property === 0 ? [] : parseAttributes(stringAt(guest.memory, property + PropertyField.attributes));
}

export const propertyFunctions: Exports = {
  class_getProperty: hostFunction([objcClass, ptr], ptr, getProperty),
  class_copyPropertyList: hostFunction([objcClass, ptr], ptr, (guest, cls, count) =>
    copyOut(guest, cls === 0 ? [] : propertiesOf(guest, classAt(guest, cls)), count),
  ),
  class_addProperty: hostFunction([objcClass, ptr, ptr, uint], bool, addProperty),
  class_replaceProperty: hostFunction(
    [objcClass, ptr, ptr, uint],
    none,
    (guest, cls, name, attributes, count) => {
      const existing = getProperty(guest, cls, name);
      if (existing === 0) addProperty(guest, cls, name, attributes, count);
      else
        patchPointer(
          guest.memory,
          existing + PropertyField.attributes,
          joinAttributes(guest, attributes, count),
        );
    },
  ),

  property_getName: hostFunction([ptr], ptr, (guest, property) =>
    guest.memory.pointer(property + PropertyField.name),
  ),
  property_getAttributes: hostFunction([ptr], ptr, (guest, property) =>
    guest.memory.pointer(property + PropertyField.attributes),
  ),
  property_copyAttributeList: hostFunction([ptr, ptr], ptr, (guest, property, count) => {
    const texts = attributesOf(guest, property).flatMap(({ name, value }) => [name, value]);
    return copyOut(
      guest,
      texts.map((text) => lastingString(guest, text)),
      count,
      2,
    );
  }),
  property_copyAttributeValue: hostFunction([ptr, ptr], ptr, (guest, property, name) => {
    const wanted = name === 0 ? undefined : guest.memory.cString(name);
    const attribute = attributesOf(guest, property).find((candidate) => candidate.name === wanted);
    return attribute ? guest.heap.allocateString(attribute.value) : 0;
  }),
};
