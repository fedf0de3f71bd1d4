import { delimited, EXTRA_NANOS } from "./writer";

export const NO_BYTES = Buffer.alloc(0);

/** Decodes the message that lies between the reader's position and `end`. */
export type Read<T> = (reader: Reader, end: number) => T;

export function decode<T>(bytes: Buffer, read: Read<T>): T {
  return read(new Reader(bytes), bytes.length);
}

/** Reads Protobuf's wire format. */
export class Reader {
  position = 0;

  constructor(private readonly buffer: Buffer) {}

  /** Exact up to 2^53. */
  varint(): number {
    let byte = this.buffer[this.position++];
    let value = byte & 0x7f;
    for (let scale = 0x80; byte >= 0x80; scale *= 0x80) {
      byte = this.buffer[this.position++];
      value += (byte & 0x7f) * scale;
    }
    return value;
  }

  /** Reads a length, and returns where the value that it belongs to ends. */
  delimiter(): number {
    const length = this.varint();
    return this.position + length;
  }

  /** A bigint only if a number cannot hold it exactly. */
  integer(): number | bigint {
    const start = this.position;
    const value = this.varint();
    if (value <= Number.MAX_SAFE_INTEGER) return value;
    const groups = this.buffer.subarray(start, this.position);
    const bits = groups.reduceRight((high, byte) => (high << 7n) | BigInt(byte & 0x7f), 0n);
    const signed = BigInt.asIntN(64, bits);
    return Number.isSafeInteger(Number(signed)) ? Number(signed) : signed;
  }

  bool(): boolean {
    return this.varint() !== 0;
  }

  /** A value that only a newer server knows reads as its number, in digits. */
  enum<Name extends string>(names: readonly Name[]): Name {
    const number = this.varint();
    return names[number] ?? String(number);
  }

  double(): number {
    this.position += 8;
    return this.buffer.readDoubleLE(this.position - 8);
  }

  string(): string {
    const end = this.delimiter();
    const text = this.buffer.toString(undefined, this.position, end);
    this.position = end;
    return text;
  }

  /** A copy, so that keeping it does not keep the whole reply. */
  bytes(): Buffer {
    const end = this.delimiter();
    const bytes = Buffer.from(this.buffer.subarray(this.position, end));
    this.position = end;
    return bytes;
  }

  timestamp(): Date {
    const milliseconds = this.duration();
    const date = new Date(Math.floor(milliseconds));
    const micros = Math.round((milliseconds - date.getTime()) * 1000); // The server's precision.
    return micros > 0 ? Object.defineProperty(date, EXTRA_NANOS, { value: micros * 1000 }) : date;
  }

  /** In milliseconds. */
  duration(): number {
    let milliseconds = 0;
    for (const end = this.delimiter(); this.position < end;) {
      const isSeconds = this.varint() === 1 << 3;
      const count = Number(this.integer());
      milliseconds += isSeconds ? count * 1000 : count / 1e6;
    }
    return milliseconds;
  }

  mapEntry<T>(map: Record<string, T>, value: T, readValue: () => T): void {
    let key = "";
    for (const end = this.delimiter(); this.position < end;) {
      if (this.varint() === delimited(1)) key = this.string();
      else value = readValue();
    }
    // An assignment would lose the key "__proto__".
    Object.defineProperty(map, key, {
      value,
      enumerable: true,
      writable: true,
      configurable: true,
    });
  }

  /** Passes over the value of a field that only a newer server knows. */
  skip(tag: number): void {
    const wireType = tag & 7;
    if (wireType === 0) this.varint();
    else if (wireType === 2) this.position = this.delimiter();
    else this.position += wireType === 1 ? 8 : 4;
  }
}
