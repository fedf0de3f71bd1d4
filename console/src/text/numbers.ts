// In the notation that the console's fields take, whatever the browser's language.
const EXACT = new Intl.NumberFormat("en", { maximumSignificantDigits: 21 });
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** With every digit. */
export function exact(value: number | bigint): string {
  const size = Math.abs(Number(value));
  return size >= 1e21 || (size > 0 && size < 1e-6) ? String(value) : EXACT.format(value);
}

/** Such as 12.3K. */
export const compact = (value: number): string =>
  Math.abs(value) >= 1e15 ? value.toExponential(1) : COMPACT.format(value);

export const counted = (count: number, noun: string, plural = `${noun}s`): string =>
  `${exact(count)} ${count === 1 ? noun : plural}`;

export function byteSize(bytes: number): string {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  const size = bytes / 1024 ** power;
  return `${size < 100 ? Number(size.toFixed(1)) : Math.round(size)} ${units[power]}`;
}

/** The least of 1, 2, 5, 10, 20 and so on, or of their tenths, that is not below `value`. */
export function roundStep(value: number): number {
  const power = Math.floor(Math.log10(value));
  return [1, 2, 5, 10].map((n) => Number(`${n}e${power}`)).find((step) => step >= value) ?? value;
}

/** What a user typed into the field with this label. Undefined if that is nothing. */
export function parseNumber(text: string, label: string): number | undefined {
  if (text.trim() === "") return undefined;
  if (!/^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text.trim())) {
    throw new Error(`${label} must be a number, such as 1250 or 0.5, with no commas.`);
  }
  return Number(text);
}

export function parseInteger(text: string, label: string): number | undefined {
  if (text.trim() === "") return undefined;
  if (!/^\d{1,9}$/.test(text.trim())) throw new Error(`${label} must be a whole number.`);
  return Number(text);
}
