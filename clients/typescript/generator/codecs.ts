// Writes a function that encodes each request, and one that decodes each reply.
import { Enum, type Field, MapField, Type } from "protobufjs";

import { hasPresence, inputNameOf, kindOf, nameOf, type Schema, valueName } from "./schema";

const [VARINT, FIXED64, DELIMITED] = [0, 1, 2];

export function codecsFile(schema: Schema): string {
  return [
    `import { checkFields, checkList, checkMap, checkOneof } from "../wire/checks";`,
    `import { NO_BYTES, type Reader } from "../wire/reader";`,
    `import type { Writer } from "../wire/writer";`,
    `import type * as t from "./types";`,
    ...[...schema.enums].map(enumTable),
    ...[...schema.inputs].map((type) => encoder(type, schema)),
    ...[...schema.outputs].map(decoder),
  ].join("\n\n");
}

/** The names of an enum's values, each at its number. */
function enumTable(type: Enum): string {
  const names: string[] = [];
  for (const [value, id] of Object.entries(type.values)) names[id] = `"${valueName(type, value)}"`;
  return `const ${nameOf(type)} = [${names.join(", ")}] as t.${nameOf(type)}[];`;
}

function wireType(field: Field): number {
  const kind = kindOf(field);
  if (kind instanceof Type) return DELIMITED;
  if (kind instanceof Enum || /^(bool|u?int\d+)$/.test(kind)) return VARINT;
  return kind === "double" ? FIXED64 : DELIMITED;
}

const tag = (id: number, wire: number): number => (id << 3) | wire;
const namesOf = (fields: Field[]): string => JSON.stringify(fields.map((field) => field.name));

function encoder(type: Type, schema: Schema): string {
  const name = nameOf(type);
  const oneofs = type.oneofsArray.filter((oneof) => oneof.fieldsArray.length > 1);
  // In order of number, which the server decodes fastest.
  const fields = [...type.fieldsArray].sort((a, b) => a.id - b.id);
  return `const ${name}Fields = new Set<string>(${namesOf(fields)});
export function write${name}(w: Writer, m: t.${inputNameOf(type, schema)}): void {
  checkFields(m, "${name}", ${name}Fields);
  ${oneofs.map((oneof) => `checkOneof(m, ${namesOf(oneof.fieldsArray)});`).join("\n")}
  ${fields.map((field) => `if (m.${field.name} !== undefined) ${writeField(field)}`).join("\n  ")}
}`;
}

function writeField(field: Field): string {
  const { id, name } = field;
  const tagged = (id: number, value: string) =>
    `w.varint(${tag(id, wireType(field))}); ${writeValue(field, value)};`;
  const nested = (body: string) =>
    `{ w.varint(${tag(id, DELIMITED)}); const start = w.begin(); ${body} w.end(start); }`;

  if (field instanceof MapField) {
    if (field.keyType !== "string") throw new Error(`The keys of ${name} must be strings.`);
    const entry = `w.varint(${tag(1, DELIMITED)}); w.string(key, "${name}"); ${tagged(2, "item")}`;
    return `for (const [key, item] of checkMap(m.${name}, "${name}")) ${nested(entry)}`;
  }
  if (!field.repeated) return `{ ${tagged(id, `m.${name}`)} }`;
  const loop = `for (const item of checkList(m.${name}, "${name}"))`;
  if (wireType(field) === DELIMITED) return `${loop} { ${tagged(id, "item")} }`;
  return nested(`${loop} ${writeValue(field, "item")};`);
}

function writeValue(field: Field, value: string): string {
  const kind = kindOf(field);
  if (kind instanceof Type) return `w.message(${value}, write${nameOf(kind)})`;
  if (kind instanceof Enum) return `w.enum(${value}, "${field.name}", ${nameOf(kind)})`;
  return `w.${kind}(${value}, "${field.name}")`;
}

function decoder(type: Type): string {
  const name = nameOf(type);
  const zeros = type.fieldsArray
    .filter((field) => !hasPresence(field))
    .map((field) => `${field.name}: ${field.map ? "{}" : field.repeated ? "[]" : zero(field)}`);
  return `export function read${name}(r: Reader, end: number): t.${name} {
  const m = { ${zeros.join(", ")} } as unknown as t.${name};
  while (r.position < end) {
    const tag = r.varint();
    switch (tag) {
      ${type.fieldsArray.map(readField).join("\n      ")}
      default: r.skip(tag);
    }
  }
  return m;
}`;
}

function readField(field: Field): string {
  const target = `m.${field.name}`;
  const value = readValue(field);
  const on = (wire: number, action: string) => `case ${tag(field.id, wire)}: ${action}; break;`;

  if (field.map) return on(DELIMITED, `r.mapEntry(${target}, ${zero(field)}, () => ${value})`);
  if (!field.repeated) return on(wireType(field), `${target} = ${value}`);
  const push = `${target}.push(${value})`;
  const single = on(wireType(field), push);
  if (wireType(field) === DELIMITED) return single;
  return single + on(DELIMITED, `for (const stop = r.delimiter(); r.position < stop; ) ${push}`);
}

function readValue(field: Field): string {
  const kind = kindOf(field);
  if (kind instanceof Type) return `read${nameOf(kind)}(r, r.delimiter())`;
  if (kind instanceof Enum) return `r.enum(${nameOf(kind)})`;
  return kind.includes("int") ? "r.integer() as number" : `r.${kind}()`;
}

function zero(field: Field): string {
  const kind = kindOf(field);
  if (kind instanceof Type) return `read${nameOf(kind)}(r, 0)`;
  if (kind instanceof Enum) return `${nameOf(kind)}[0]`;
  return { bool: "false", bytes: "NO_BYTES", string: '""', timestamp: "new Date(0)" }[kind] ?? "0";
}
