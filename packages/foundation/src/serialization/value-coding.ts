import {
  type Address,
  bool,
  cgPoint,
  cgRect,
  cgSize,
  double,
  type Guest,
  type GuestTask,
  id,
  type Methods,
  method,
  none,
  nsRange,
  objcClass,
  objcRuntime,
  unmodelled,
} from "@premain/phase/guest";
import { itemsOf } from "../collections/enumeration.ts";
import { initializeList } from "../collections/list-initializers.ts";
import { timeOf } from "../dates/date.ts";
import { valueForKey } from "../runtime/key-value-coding.ts";
import { constantString, makeString, stringState, textOf } from "../strings/string-storage.ts";
import { decodeValue } from "../support/buffers.ts";
import { mapEach, send, tell } from "../support/messages.ts";
import { classNamed, classNameOf, isKind, peek, release, retain } from "../support/objects.ts";
import { constant, type Part } from "../support/part.ts";
import { dataState, makeData } from "../values/data-storage.ts";
import { makeNumber, numberOf } from "../values/number.ts";
import { box, boxedContents, formatGeometry, makeValue } from "../values/value.ts";

/** What a class's coding uses of a coder. */
interface Fields {
  get(key: string, selector?: string): GuestTask<Address>;
  put(key: string, value: Address, selector?: string): GuestTask;
}

interface Coding {
  encode(guest: Guest, self: Address, fields: Fields): GuestTask;
  decode(guest: Guest, self: Address, fields: Fields): GuestTask<Address>;
}

const [GET_LIST, PUT_LIST] = ["_decodeArrayOfObjectsForKey:", "_encodeArrayOfObjects:forKey:"];

/** Objects that come from getters and go to one initializer. */
function objectFields(
  initializer: string,
  getters: Readonly<Record<string, string>>,
  get?: string,
  put?: string,
): Coding {
  return {
    *encode(guest, self, fields) {
      for (const [key, getter] of Object.entries(getters))
        yield* fields.put(key, yield* send(guest, self, getter), put);
    },
    *decode(guest, self, fields) {
      return yield* send(
        guest,
        self,
        initializer,
        ...(yield* mapEach(Object.keys(getters), (key) => fields.get(key, get))),
      );
    },
  };
}

const [GET_INLINE, PUT_INLINE] = ["_decodePropertyListForKey:", "_encodePropertyList:forKey:"];

/** The kinds of `NSValue` that an archive can hold, from 1. */
const GEOMETRY = [
  ["NS.pointval", cgPoint],
  ["NS.sizeval", cgSize],
  ["NS.rectval", cgRect],
] as const;
const RANGE_KIND = 4;

const CODINGS: Readonly<Record<string, Coding>> = {
  NSString: objectFields("initWithString:", { "NS.string": "self" }, GET_INLINE, PUT_INLINE),
  NSData: objectFields("initWithData:", { "NS.data": "self" }, GET_INLINE, PUT_INLINE),
  NSArray: objectFields("initWithArray:", { "NS.objects": "self" }, GET_LIST, PUT_LIST),
  NSSet: objectFields("initWithArray:", { "NS.objects": "self" }, GET_LIST, PUT_LIST),
  NSDictionary: objectFields(
    "initWithObjects:forKeys:",
    { "NS.objects": "allValues", "NS.keys": "allKeys" },
    GET_LIST,
    PUT_LIST,
  ),
  NSNull: objectFields("self", {}),
  NSURL: objectFields("initWithString:relativeToURL:", {
    "NS.relative": "relativeString",
    "NS.base": "baseURL",
  }),
  NSLocale: objectFields("initWithLocaleIdentifier:", { "NS.identifier": "localeIdentifier" }),
  NSTimeZone: objectFields("initWithName:", { "NS.name": "name" }),
  NSException: objectFields("initWithName:reason:userInfo:", {
    "NS.name": "name",
    "NS.reason": "reason",
    "NS.userinfo": "userInfo",
  }),
  NSOrderedSet: {
    *encode(guest, self, { put }) {
      for (const [index, item] of (yield* itemsOf(guest, self)).entries())
        yield* put(`NS.object.${index}`, item);
    },
    *decode(guest, self, { get }) {
      const items: Address[] = [];
      for (let item = yield* get("NS.object.0"); item !== 0; item = yield* get(`NS.object.${items.length}`))
        items.push(item);
      return yield* initializeList(guest, self, items);
    },
  },
  NSDate: {
    *encode(guest, self, { put }) {
      yield* put("NS.time", makeNumber(guest, yield* timeOf(guest, self), "d"), PUT_INLINE);
    },
    *decode(guest, self, { get }) {
      return yield* objcRuntime(guest).send(
        self,
        "initWithTimeIntervalSinceReferenceDate:",
        [double],
        id,
        yield* numberOf(guest, yield* get("NS.time", GET_INLINE)),
      );
    },
  },
  NSValue: {
    *encode(guest, self, { put }) {
      const { encoding, bytes } = yield* boxedContents(guest, self);
      if (encoding === nsRange.encoding) {
        yield* put("NS.special", makeNumber(guest, RANGE_KIND), PUT_INLINE);
        for (const [name, value] of Object.entries(decodeValue(nsRange, bytes)))
          yield* put(`NS.rangeval.${name}`, makeNumber(guest, value, "Q"));
        return;
      }
      const kind = GEOMETRY.findIndex(([, type]) => type.encoding === encoding);
      if (kind < 0) unmodelled(`archiving an NSValue of the type ${encoding}`);
      yield* put("NS.special", makeNumber(guest, kind + 1), PUT_INLINE);
      yield* put(GEOMETRY[kind][0], makeString(guest, formatGeometry(bytes)));
    },
    *decode(guest, self, { get }) {
      yield* release(guest, self);
      const kind = yield* numberOf(guest, yield* get("NS.special", GET_INLINE));
      if (kind === RANGE_KIND) {
        const [location, length] = yield* mapEach(
          [yield* get("NS.rangeval.location"), yield* get("NS.rangeval.length")],
          (number) => numberOf(guest, number),
        );
        return retain(guest, box(guest, nsRange, { location, length }));
      }
      const [key, { encoding, size }] =
        GEOMETRY[kind - 1] ?? unmodelled(`an archived NSValue of the kind ${kind}`);
      const numbers = (yield* textOf(guest, yield* get(key))).match(/[^{},\s]+/g) ?? [];
      return retain(
        guest,
        makeValue(guest, {
          encoding,
          bytes: new Uint8Array(
            Float64Array.from({ length: size / 8 }, (_, index) => Number(numbers[index] ?? 0)).buffer,
          ),
        }),
      );
    },
  },
  NSUUID: {
    *encode(guest, self, { put }) {
      const data = makeData(guest, new Uint8Array(16));
      yield* tell(guest, self, "getUUIDBytes:", dataState(guest, data).address);
      yield* put("NS.uuidbytes", data, PUT_INLINE);
    },
    *decode(guest, self, { get }) {
      return yield* send(
        guest,
        self,
        "initWithUUIDBytes:",
        yield* send(guest, yield* get("NS.uuidbytes", GET_INLINE), "bytes"),
      );
    },
  },
  NSError: {
    *encode(guest, self, { put }) {
      yield* put("NSDomain", yield* send(guest, self, "domain"));
      yield* put("NSCode", yield* valueForKey(guest, self, "code"), PUT_INLINE);
      yield* put("NSUserInfo", yield* send(guest, self, "userInfo"));
    },
    *decode(guest, self, { get }) {
      const code = yield* numberOf(guest, yield* get("NSCode", GET_INLINE));
      return yield* send(
        guest,
        self,
        "initWithDomain:code:userInfo:",
        yield* get("NSDomain"),
        code,
        yield* get("NSUserInfo"),
      );
    },
  },
};

function codingMethods(name: string, { encode, decode }: Coding): Methods {
  const fieldsOf = (guest: Guest, coder: Address): Fields => ({
    get: (key, selector = "decodeObjectForKey:") => send(guest, coder, selector, constantString(guest, key)),
    put: (key, value, selector = "encodeObject:forKey:") =>
      tell(guest, coder, selector, value, constantString(guest, key)),
  });
  const mutableName = name.replace("NS", "NSMutable");
  return {
    "+supportsSecureCoding": constant(bool, true),
    "-encodeWithCoder:": method([id], none, (guest, self, coder) =>
      // A set's coding would lose the counts.
      isKind(guest, self, "NSCountedSet")
        ? unmodelled("archiving an NSCountedSet")
        : encode(guest, self, fieldsOf(guest, coder)),
    ),
    "-initWithCoder:": method([id], id, (guest, self, coder) => decode(guest, self, fieldsOf(guest, coder))),
    // A class cluster's private classes are archived under the public name.
    "-classForCoder": method([], objcClass, function* (guest, self) {
      if (!/^(__NS|NSConstant|NSConcrete)/.test(classNameOf(guest, self)))
        return yield* send(guest, self, "class");
      const isMutable =
        name === "NSString" ? peek(guest, stringState, self)?.mutable : isKind(guest, self, mutableName);
      return classNamed(guest, isMutable ? mutableName : name);
    }),
  };
}

export const valueCodingPart: Part = {
  classes: Object.entries(CODINGS).map(([name, coding]) => ({
    name,
    category: "NSCoding",
    methods: () => codingMethods(name, coding),
  })),
};
