// Converts between Protobuf's JSON and the generated types, in which no default is left out.
import { enumPrefixes, type Field, messages } from "rung-api";

import { fromBase64, toBase64 } from "../text/bytes";

type Fields = Record<string, unknown>;
type Convert = (kind: string, value: unknown) => unknown;

const ZEROS: Fields = { bigint: 0, boolean: false, bytes: "", number: 0, string: "" };

/** A Date holds only milliseconds. One that goes back to the server, as to undo a call, loses none. */
class ServerTime extends Date {
  constructor(private readonly exact: string) {
    super(exact);
  }

  override toJSON(): string {
    return this.exact;
  }
}

export function decode(kind: string, json: unknown): unknown {
  const prefix = enumPrefixes[kind];
  if (prefix)
    return typeof json === "string" ? json.slice(prefix.length).toLowerCase() : "unspecified";
  const value = json ?? ZEROS[kind];
  switch (kind) {
    case "boolean":
    case "string":
      return value;
    case "number":
      return Number(value);
    case "bigint":
      return BigInt(value as string);
    case "bytes":
      return fromBase64(value as string);
    case "duration":
      return parseFloat(value as string) * 1000;
    case "timestamp":
      return new ServerTime(value as string);
  }
  const fields = Object.entries(messages[kind]);
  return Object.fromEntries(
    fields.map(([name, field]) => [name, convertField(field, (value as Fields)[name], decode)]),
  );
}

export function encode(kind: string, value: unknown): unknown {
  const prefix = enumPrefixes[kind];
  if (prefix) return prefix + (value as string).toUpperCase();
  switch (kind) {
    case "boolean":
    case "string":
    case "timestamp":
      return value;
    case "number":
      return Number.isFinite(value) ? value : String(value);
    case "bigint":
      return String(value);
    case "bytes":
      return toBase64(value as Uint8Array);
    case "duration":
      return `${((value as number) / 1000).toFixed(6)}s`;
    case "fieldMask":
      return (value as string[]).join(",");
  }
  const given = Object.entries(value as Fields).filter(([, field]) => field !== undefined);
  return Object.fromEntries(
    given.map(([name, field]) => [name, convertField(messages[kind][name], field, encode)]),
  );
}

function convertField([kind, count]: Field, value: unknown, convert: Convert): unknown {
  switch (count) {
    case "one":
      return convert(kind, value);
    case "optional":
      return value === undefined ? undefined : convert(kind, value);
    case "list":
      return ((value ?? []) as unknown[]).map((item) => convert(kind, item));
    case "map":
      return Object.fromEntries(
        Object.entries((value ?? {}) as Fields).map(([key, item]) => [key, convert(kind, item)]),
      );
  }
}
