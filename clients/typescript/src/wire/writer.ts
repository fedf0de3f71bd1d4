import { isDate, isUint8Array } from "node:util/types";

import { invalid } from "../error";
import { checkList, wrongType } from "./checks";

/** The server's limit, less room for a batch's own fields. */
const MAX_REQUEST_BYTES = 4 * 2 ** 20 - 128;
const SLAB_BYTES = 64 * 2 ** 10;
const MAX_VARINT_BYTES = 10;
const LONE_SURROGATE = /\p{Surrogate}/u;

/** Where a Date from a reply keeps what it has below a millisecond, to be exact when sent back. */
export const EXTRA_NANOS = Symbol("nanoseconds");

export type Write<T> = (writer: Writer, message: T) => void;

/**
 * Writes Protobuf's wire format, checking each value; `name` is its field's, for the error.
 *
 * Requests follow one another in a shared slab, so that encoding one allocates next to nothing.
 */
export class Writer {
  private slab = Buffer.allocUnsafeSlow(SLAB_BYTES);
  private start = 0; // Of the request being written.
  private position = 0;

  /** Encodes a message: by itself, or as the `operation` field of one operation of a batch. */
  encode<T>(message: T, write: Write<T>, operation?: number): Buffer {
    this.position = this.start; // Drops what a refused request left.
    if (operation === undefined) {
      write(this, message);
    } else {
      this.varint(delimited(1));
      const start = this.begin();
      this.varint(delimited(operation));
      this.message(message, write);
      this.end(start);
    }
    const bytes = this.slab.subarray(this.start, this.position);
    this.start = this.position;
    return bytes;
  }

  message<T>(message: T, write: Write<T>): void {
    const start = this.begin();
    write(this, message);
    this.end(start);
  }

  /** Opens a value whose length is not known yet. Pass the result to `end`. */
  begin(): number {
    this.varint(0);
    return this.position - this.start;
  }

  end(offset: number): void {
    const length = this.position - this.start - offset;
    if (length < 0x80) {
      this.slab[this.start + offset - 1] = length;
      return;
    }
    const extra = Math.floor((31 - Math.clz32(length)) / 7); // Bytes of length, after the first.
    this.reserve(extra + MAX_VARINT_BYTES);
    const body = this.start + offset;
    this.slab.copyWithin(body + extra, body, this.position);
    this.position = body - 1;
    this.varint(length);
    this.position += length;
  }

  /** For 0 to 2^31 - 1. */
  varint(value: number): void {
    this.reserve(MAX_VARINT_BYTES);
    for (; value >= 0x80; value >>>= 7) this.slab[this.position++] = value | 0x80;
    this.slab[this.position++] = value;
  }

  int32(value: unknown, name: string): void {
    this.integer(value, name, -(2 ** 31), 2 ** 31);
  }

  uint32(value: unknown, name: string): void {
    this.integer(value, name, 0, 2 ** 32);
  }

  int64(value: unknown, name: string): void {
    this.integer(value, name, -(2 ** 63), 2 ** 63);
  }

  uint64(value: unknown, name: string): void {
    this.integer(value, name, 0, 2 ** 64);
  }

  bool(value: unknown, name: string): void {
    if (typeof value !== "boolean") throw wrongType(name, "true or false", value);
    this.varint(value ? 1 : 0);
  }

  enum(value: string, name: string, names: readonly string[]): void {
    const number = names.indexOf(value);
    if (number < 0) throw wrongType(name, `one of ${names.slice(1).join(", ")}`, value);
    this.varint(number);
  }

  double(value: unknown, name: string): void {
    if (typeof value !== "number") throw wrongType(name, "a number", value);
    this.reserve(8);
    this.position = this.slab.writeDoubleLE(value, this.position);
  }

  string(value: unknown, name: string): void {
    if (typeof value !== "string") throw wrongType(name, "a string", value);
    if (value.length < 0x80 && this.shortAscii(value)) return;
    const length = Buffer.byteLength(value);
    // Buffer would write U+FFFD for it, and so make one name of several.
    if (length > value.length && LONE_SURROGATE.test(value)) {
      throw invalid(`${name} has half of a surrogate pair, which UTF-8 cannot hold`);
    }
    this.varint(length);
    this.reserve(length);
    this.position += this.slab.write(value, this.position);
  }

  bytes(value: unknown, name: string): void {
    if (typeof value === "string") return this.string(value, name);
    if (!isUint8Array(value)) throw wrongType(name, "a Buffer, a Uint8Array or a string", value);
    this.varint(value.length);
    this.reserve(value.length);
    this.slab.set(value, this.position);
    this.position += value.length;
  }

  timestamp(value: unknown, name: string): void {
    if (!isDate(value) || Number.isNaN(+value)) throw wrongType(name, "a valid Date", value);
    const seconds = Math.floor(+value / 1000);
    const extra = (value as { [EXTRA_NANOS]?: number })[EXTRA_NANOS] ?? 0;
    this.time(seconds, (+value - seconds * 1000) * 1e6 + extra, name);
  }

  duration(value: unknown, name: string): void {
    if (!Number.isFinite(value)) throw wrongType(name, "a number of milliseconds", value);
    const micros = Math.round((value as number) * 1000);
    this.time(Math.trunc(micros / 1e6), (micros % 1e6) * 1000, name);
  }

  /** Takes paths as this library spells fields, such as "seasons.closeQueue". */
  fieldMask(paths: readonly string[], name: string): void {
    const start = this.begin();
    for (const path of checkList(paths, name)) {
      this.varint(delimited(1));
      this.string(
        path.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
        name,
      );
    }
    this.end(start);
  }

  private time(seconds: number, nanos: number, name: string): void {
    const start = this.begin();
    this.varint(1 << 3);
    this.int64(seconds, name);
    this.varint(2 << 3);
    this.int32(nanos, name);
    this.end(start);
  }

  private integer(value: unknown, name: string, min: number, limit: number): void {
    if (typeof value !== "bigint" && !Number.isSafeInteger(value)) {
      throw wrongType(name, "a whole number (a bigint from 2^53 on)", value);
    }
    const whole = value as number | bigint;
    if (whole < min || whole >= limit) throw invalid(`${name} is out of range: ${whole}`);
    if (whole >= 0 && whole < 2 ** 31) return this.varint(Number(whole));
    this.reserve(MAX_VARINT_BYTES);
    let bits = BigInt.asUintN(64, BigInt(whole));
    for (; bits >= 0x80n; bits >>= 7n) this.slab[this.position++] = Number(bits & 0x7fn) | 0x80;
    this.slab[this.position++] = Number(bits);
  }

  /** Several times as fast as Buffer's `write` for a name. Writes nothing if it is not ASCII. */
  private shortAscii(text: string): boolean {
    this.reserve(1 + text.length);
    const { slab, position } = this;
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i);
      if (code >= 0x80) return false;
      slab[position + 1 + i] = code;
    }
    slab[position] = text.length;
    this.position += 1 + text.length;
    return true;
  }

  private reserve(bytes: number): void {
    if (this.position + bytes <= this.slab.length) return;
    const needed = this.position - this.start + bytes;
    if (needed > MAX_REQUEST_BYTES) throw invalid("the request is over the limit of 4 MiB");
    const size = Math.min(Math.max(SLAB_BYTES, needed * 2), MAX_REQUEST_BYTES);
    const slab = Buffer.allocUnsafeSlow(size);
    this.position = this.slab.copy(slab, 0, this.start, this.position);
    this.start = 0;
    this.slab = slab;
  }
}

/** The tag of a string, bytes or message field. */
export const delimited = (field: number): number => (field << 3) | 2;

export const writer = new Writer();
