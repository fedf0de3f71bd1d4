// Reads the protos, and names what is in them.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { common, Enum, type Field, type Method, parse, Root, Service, Type } from "protobufjs";

/** The messages that the library turns into JavaScript's own values, as it does scalars. */
const WELL_KNOWN: Record<string, string | undefined> = {
  "google.protobuf.Timestamp": "timestamp",
  "google.protobuf.Duration": "duration",
  "google.protobuf.FieldMask": "fieldMask",
};

export interface Schema {
  services: Service[];
  /** The messages that a client sends, at any depth. */
  inputs: Set<Type>;
  /** Those that it receives. A message can be both. */
  outputs: Set<Type>;
  enums: Set<Enum>;
  /** The numbers of the fields of a batch's Operation, by the type of request that each holds. */
  operations: Map<string, number>;
}

export function loadSchema(protos: string): Schema {
  const root = Root.fromJSON(common.get("google/protobuf/any.proto") ?? {});
  const folder = join(protos, "rung/v1");
  for (const file of readdirSync(folder).filter((name) => name.endsWith(".proto"))) {
    parse(readFileSync(join(folder, file), "utf8"), root, { alternateCommentMode: true });
  }

  const services = root.define("rung.v1").nestedArray.filter((item) => item instanceof Service);
  const methods = services.flatMap((service) => service.methodsArray);
  const inputs = reachableFrom(methods.map(requestOf));
  const outputs = reachableFrom([...methods.map(responseOf), root.lookupType("StatusDetails")]);
  const kinds = [...inputs, ...outputs].flatMap((type) => type.fieldsArray.map(kindOf));
  const operations = root.lookupType("rung.v1.Operation").fieldsArray;
  return {
    services,
    inputs,
    outputs,
    enums: new Set(kinds.filter((kind) => kind instanceof Enum)),
    operations: new Map(operations.map((field) => [field.type, field.id])),
  };
}

function reachableFrom(roots: Type[]): Set<Type> {
  const found = new Set(roots);
  for (const type of found) {
    for (const kind of type.fieldsArray.map(kindOf)) if (kind instanceof Type) found.add(kind);
  }
  return found;
}

export const requestOf = (rpc: Method): Type => rpc.root.lookupType(rpc.requestType);
export const responseOf = (rpc: Method): Type => rpc.root.lookupType(rpc.responseType);

/** What a field holds: a message, an enum, or the name of a method of Reader and Writer. */
export function kindOf(field: Field): Type | Enum | string {
  const named = field.parent?.lookup(field.type, [Type, Enum]);
  if (named instanceof Type || named instanceof Enum) return named;
  return WELL_KNOWN[field.type] ?? field.type;
}

/** Whether a field can be absent, as opposed to zero or empty. */
export function hasPresence(field: Field): boolean {
  if (field.repeated || field.map) return false;
  return field.partOf !== null || field.type in WELL_KNOWN || kindOf(field) instanceof Type;
}

/** A nested type takes the name of its parent as a prefix. */
export function nameOf(type: Type | Enum): string {
  return (type.parent instanceof Type ? nameOf(type.parent) : "") + type.name;
}

/** The name of a message as a caller writes it, where that differs from how it is received. */
export function inputNameOf(type: Type, schema: Schema): string {
  return nameOf(type) + (schema.outputs.has(type) ? "Input" : "");
}

/** The value SCORE_MODE_BEST of ScoreMode is "best". */
export function valueName(type: Enum, value: string): string {
  const prefix = type.name.replace(/\B[A-Z]/g, "_$&").toUpperCase();
  return value.replace(`${prefix}_`, "").toLowerCase();
}

/** Comments from the protos as one doc comment. */
export function doc(...paragraphs: (string | null | undefined)[]): string {
  const text = paragraphs.filter(Boolean).join("\n\n").replaceAll("*/", "*\\/");
  return text && `/** ${text.replaceAll("\n", "\n * ")} */\n`;
}
