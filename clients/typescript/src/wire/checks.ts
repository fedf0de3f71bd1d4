// Refuses requests of the wrong shape, so that a misspelt field never stands for a default.
import { inspect } from "node:util";

import { invalid, type RungError } from "../error";

export function wrongType(name: string, expected: string, value: unknown): RungError {
  const shown = inspect(value, { depth: 0, maxArrayLength: 3, maxStringLength: 40 });
  return invalid(`${name} must be ${expected}, not ${shown}`);
}

export function checkFields(value: unknown, name: string, fields: ReadonlySet<string>): void {
  if (typeof value !== "object" || value === null) throw wrongType(name, "an object", value);
  for (const field in value) {
    if (fields.has(field)) continue;
    throw invalid(`${name} has no field "${field}"; it has ${[...fields].join(", ") || "none"}`);
  }
}

export function checkOneof<T>(value: T, fields: (keyof T & string)[]): void {
  const given = fields.filter((field) => value[field] !== undefined);
  if (given.length > 1) throw invalid(`give only one of ${given.join(" and ")}`);
}

export function checkList<T>(value: readonly T[], name: string): readonly T[] {
  if (!Array.isArray(value)) throw wrongType(name, "an array", value);
  return value as T[];
}

export function checkMap<T>(value: Record<string, T>, name: string): [string, T][] {
  const plain = Object.prototype.toString.call(value) === "[object Object]";
  if (!plain) throw wrongType(name, "a plain object", value);
  return Object.entries(value);
}
