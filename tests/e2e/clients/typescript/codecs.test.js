// The generated codecs against protobufjs, on random values of every message in the protos.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { createRequire } from "node:module";
import test from "node:test";
import { fileURLToPath } from "node:url";

import protobuf from "protobufjs";

import * as codecs from "../../../../clients/typescript/dist/generated/codecs.js";
import { decode } from "../../../../clients/typescript/dist/wire/reader.js";
import { writer } from "../../../../clients/typescript/dist/wire/writer.js";

const protos = fileURLToPath(new URL("../../../../proto/", import.meta.url));
const root = new protobuf.Root();
root.resolvePath = (_, file) =>
  file.startsWith("rung/")
    ? protos + file
    : createRequire(import.meta.url).resolve(`protobufjs/${file}`);
root.loadSync(readdirSync(`${protos}rung/v1`).map((file) => `rung/v1/${file}`)).resolveAll();
const messages = root.lookup("rung.v1").nestedArray.filter((item) => item instanceof protobuf.Type);

let seed = 1;
const below = (count) => (seed = (seed * 48271) % 2147483647) % count;
const pick = (values) => values[below(values.length)];
const both = (value) => [value, value];

// Each gives a value twice: as the library spells it, and as protobufjs does.
const text = () => pick(["a", "zoë", "🎲", "__proto__", "x".repeat(127), "é".repeat(9000)]);
const wide = (value) => [value, String(value)];
const time = (value, seconds, nanos) => [value, { seconds: String(seconds), nanos }];
const SAMPLES = {
  bool: () => both(true),
  bytes: () => both(Buffer.alloc(pick([1, 127, 128, 16_384]), below(256))),
  double: () => both(pick([0.1, -1e300, Infinity])),
  int32: () => both(pick([1, -1, 128, 2 ** 31 - 1, -(2 ** 31)])),
  uint32: () => both(pick([1, 2 ** 32 - 1])),
  int64: () => wide(pick([1, -1, 2 ** 31, 2 ** 53 - 1, 2n ** 53n, -(2n ** 63n), 2n ** 63n - 1n])),
  uint64: () => wide(pick([1, 2 ** 53 - 1])),
  string: () => both(text()),
  "google.protobuf.Duration": () => pick([time(1500.25, 1, 500_250_000), time(-1500, -1, -5e8)]),
  "google.protobuf.Timestamp": () =>
    pick([time(new Date(1.8e12 + 7), 1.8e9, 7e6), time(new Date(-1), -1, 999e6)]),
  "google.protobuf.FieldMask": () => [["seasons.closeQueue"], { paths: ["seasons.close_queue"] }],
};

function sampleValue({ type, resolvedType }) {
  if (SAMPLES[type]) return SAMPLES[type]();
  if (resolvedType instanceof protobuf.Type) return sampleMessage(resolvedType);
  const [unspecified, ...values] = Object.keys(resolvedType.values);
  const value = pick(values);
  return [value.slice(unspecified.indexOf("UNSPECIFIED")).toLowerCase(), value];
}

function sampleField(field) {
  if (!field.repeated && !field.map) return sampleValue(field);
  const items = [sampleValue(field), sampleValue(field)];
  const sides = [0, 1].map((side) => items.map((item) => item[side]));
  return field.map ? sides.map(([first, second]) => ({ first, zoë: second })) : sides;
}

/** Sets every field, and one of each oneof. */
function sampleMessage(type) {
  const [ours, theirs] = [{}, {}];
  const fields = type.fieldsArray.filter((field) => !field.partOf);
  for (const field of [...fields, ...type.oneofsArray.map((oneof) => pick(oneof.fieldsArray))]) {
    [ours[field.name], theirs[field.name]] = sampleField(field);
  }
  return [ours, theirs];
}

function* samples(verb) {
  const types = messages.filter((type) => codecs[verb + type.name]);
  assert(types.length > 50);
  for (const type of types.filter((type) => type.name !== "StatusDetails")) {
    for (let i = 0; i < 5; i++) yield [type, codecs[verb + type.name], ...sampleMessage(type)];
  }
}

test("protobufjs reads every request as it was meant", () => {
  for (const [type, write, ours, theirs] of samples("write")) {
    const read = type.decode(writer.encode(ours, write));
    assert.deepEqual(type.toObject(read, { longs: String, enums: String }), theirs, type.name);
  }
});

test("a Date from a reply is sent back with its microseconds", () => {
  for (const nanos of [1000, 123_456_000, 999_999_000]) {
    const time = { seconds: "1800000000", nanos };
    const bytes = root.lookupType("AuditEntry").encode({ time }).finish();
    const entry = decode(bytes, codecs.readAuditEntry);
    const type = root.lookupType("BackupRequest");
    const sent = type.decode(writer.encode({ time: entry.time }, codecs.writeBackupRequest));
    assert.deepEqual(type.toObject(sent, { longs: String }), { time });
  }
});

test("every reply that protobufjs writes is read, past fields that are unknown", () => {
  const unknown = protobuf.Writer.create();
  unknown.uint32(8000).int64(-1).uint32(8001).double(1).uint32(8002).string("new");
  const prefix = unknown.uint32(8005).float(1).finish();
  for (const [type, read, ours, theirs] of samples("read")) {
    const bytes = Buffer.concat([prefix, type.encode(type.fromObject(theirs)).finish()]);
    assert.deepEqual(decode(bytes, read), ours, type.name);
  }
});
