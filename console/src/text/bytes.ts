// Users' bytes as text.

export const toBytes = (text: string): Uint8Array => new TextEncoder().encode(text);

export const fromBase64 = (text: string): Uint8Array =>
  Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));

export const toBase64 = (bytes: Uint8Array): string =>
  btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));

const hex = (byte: number): string => byte.toString(16).padStart(2, "0");

/** Undefined unless the bytes are UTF-8. */
export function asText(bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/** UTF-8 as it is, and anything else with escapes such as \xff. */
export function bytesText(bytes: Uint8Array): string {
  const escaped = (byte: number) =>
    byte >= 0x20 && byte < 0x7f ? String.fromCharCode(byte) : `\\x${hex(byte)}`;
  return asText(bytes) ?? Array.from(bytes, escaped).join("");
}

const UNSEEN = new RegExp(
  [
    String.raw`[\p{Cc}\p{Zl}\p{Zp}\u2800]|^\p{Zs}|\p{Zs}$`,
    // Joiners, variation selectors and tags shape the letter or emoji before them, if there is one.
    String.raw`(?![\p{Join_Control}\p{VS}\u{e0020}-\u{e007f}])\p{DI}|(?<![^ -~])\p{DI}(?!\u20e3)`,
  ].join("|"),
  "gu",
);

/** Spells out the characters that show as nothing or turn text around, to tell names apart. */
export const visibleText = (text: string): string =>
  text.replace(UNSEEN, (letter) =>
    letter === " " ? "␣" : `\\u{${(letter.codePointAt(0) ?? 0).toString(16)}}`,
  );

export function hexDump(bytes: Uint8Array): string {
  const lines = [];
  for (let start = 0; start < bytes.length; start += 16) {
    const row = [...bytes.subarray(start, start + 16)];
    const letters = String.fromCharCode(...row).replace(/[^ -~]/g, ".");
    lines.push(
      `${start.toString(16).padStart(6, "0")}  ${row.map(hex).join(" ").padEnd(47)}  ${letters}`,
    );
  }
  return lines.join("\n");
}

/**
 * Indents JSON, and returns other text as it is. It works on the text, since parsing would round
 * long numbers such as players' ids.
 */
export function indentJson(text: string): string {
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  let depth = 0;
  const newLine = () => "\n" + "  ".repeat(Math.min(depth, 20));
  return text.replace(/"(?:[^"\\]|\\.)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    if (token === "{" || token === "[") {
      depth++;
      return token + newLine();
    }
    if (token === "}" || token === "]") {
      depth--;
      return newLine() + token;
    }
    return token === "," ? token + newLine() : token === ":" ? ": " : token.trim();
  });
}
