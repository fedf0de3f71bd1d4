// Writes a TypeScript type for each message and enum.
import { Enum, type Field, Type } from "protobufjs";

import { doc, hasPresence, inputNameOf, kindOf, nameOf, type Schema, valueName } from "./schema";

/** For each kind of scalar: the type that a caller may give, and the one that it gets back. */
const SCALARS: Record<string, [input: string, output: string] | undefined> = {
  bool: ["boolean", "boolean"],
  bytes: ["Uint8Array | string", "Buffer"],
  double: ["number", "number"],
  duration: ["number", "number"],
  fieldMask: ["readonly string[]", "string[]"],
  int32: ["number", "number"],
  int64: ["number | bigint", "number"],
  string: ["string", "string"],
  timestamp: ["Date", "Date"],
  uint32: ["number", "number"],
  uint64: ["number | bigint", "number"],
};

/** Fields of message type that the server always sets, which the protos have no way to say. */
const ALWAYS_SET = [
  /\.(((Add|Correct|Remove)Score|Rank)Response|(ScanBoard|GetMember)Response\.Item)\.entry$/,
  /\.(GetCohortResponse\.season|GetTeamResponse\.team|SetTemplateResponse\.template)$/,
  /\.((Schedule|Reschedule|Cancel|GetTask)Response\.task|\w+QueueResponse\.queue)$/,
  /\.GetStatusResponse\.(uptime|boards|queues|sets|sortedSets|tasks|memory)$/,
  /(Create|Get|Update)BoardResponse\.board$/,
  /\.(CloseSeasonResponse\.\w+|ListSeasonsResponse\.Item\.season|Season\.startTime)$/,
  /\.(Delivery\.(task|lease)|Task\.dueTime|Queue\.(settings|oldestDueAge)|ListedKey\.description)$/,
  /\.(AuditEntry\.(time|undoTime)|FollowUp\.dueTime)$/,
];

export function typesFile(schema: Schema): string {
  return [
    `/// <reference types="node" preserve="true" />`,
    ...[...schema.enums].map(enumType),
    ...[...schema.inputs].map((type) => inputType(type, schema)),
    ...[...schema.outputs].map(outputType),
  ].join("\n\n");
}

function enumType(type: Enum): string {
  const values = Object.keys(type.values).map((value) => ({
    literal: `"${valueName(type, value)}"`,
    comment: type.comments[value] ?? "",
  }));
  const list = values.map(({ literal, comment }) => `- ${literal} ${comment}`).join("\n");
  const union = values.map(({ literal }) => literal).join(" | ");
  return `${doc(type.comment, list)}export type ${nameOf(type)} = ${union};`;
}

function inputType(type: Type, schema: Schema): string {
  const fields = type.fieldsArray.map((field) => {
    const kind = kindOf(field);
    const item = kind instanceof Type ? inputNameOf(kind, schema) : valueType(kind, 0);
    return `${fieldDoc(field)}${field.name}?: ${containerType(field, item, "Readonly")} | undefined;`;
  });
  const body = fields.length > 0 ? `{\n${fields.join("\n")}\n}` : "Record<string, never>";
  return `${doc(type.comment)}export type ${inputNameOf(type, schema)} = ${body};`;
}

function outputType(type: Type): string {
  const fields = type.fieldsArray.map((field) => {
    const kind = kindOf(field);
    // Every other 64-bit integer counts something, and so stays far below 2^53.
    const wide = kind === "int64" && /tiebreaker/i.test(field.name);
    const item = wide ? "number | bigint" : valueType(kind, 1);
    const alwaysSet = !field.partOf && ALWAYS_SET.some((name) => name.test(field.fullName));
    const mark = hasPresence(field) && !alwaysSet ? "?" : "";
    return `${fieldDoc(field)}${field.name}${mark}: ${containerType(field, item, "")};`;
  });
  return `${doc(type.comment)}export type ${nameOf(type)} = {\n${fields.join("\n")}\n};`;
}

function valueType(kind: Type | Enum | string, direction: 0 | 1): string {
  if (typeof kind !== "string") return nameOf(kind);
  const types = SCALARS[kind];
  if (!types) throw new Error(`Add the type ${kind} here, and to Reader and Writer.`);
  return types[direction];
}

function containerType(field: Field, item: string, prefix: "Readonly" | ""): string {
  if (field.map) return `Record<string, ${item}>`;
  return field.repeated ? `${prefix}Array<${item}>` : item;
}

function fieldDoc(field: Field): string {
  const unit = kindOf(field) === "duration" ? "In milliseconds." : null;
  return doc(field.comment, unit, field.partOf?.comment);
}
