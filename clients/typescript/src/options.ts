import { invalid } from "./error";
import { checkFields } from "./wire/checks";

export interface ClientOptions {
  /** HOST:PORT, or several of one cluster in a list or between commas. Default: 127.0.0.1:7400. */
  address?: string | readonly string[] | undefined;
  /** A token's secret. */
  token?: string | undefined;
  /** Use TLS. With `true`, the server's certificate must come from a CA that Node trusts. */
  tls?: boolean | TlsOptions | undefined;
  /** The milliseconds that a call may take, retries included. Default: 10,000. */
  timeout?: number | undefined;
  /** Spread reads over all nodes. They may then miss the latest writes. */
  replica?: boolean | undefined;
  /**
   * Gives the caller's W3C trace context, or nothing. Each task that a call schedules gets it as
   * its header "traceparent", unless it has one.
   */
  traceparent?: (() => string | undefined) | undefined;
}

/** Certificates and keys are PEM text, not paths. */
export interface TlsOptions {
  /** Trust this CA, and no other. */
  ca?: Buffer | string | undefined;
  /** A client certificate. */
  cert?: Buffer | string | undefined;
  /** Its private key. */
  key?: Buffer | string | undefined;
  /** The name in the server's certificate, if it is not the host in `address`. */
  serverName?: string | undefined;
}

const CLIENT_OPTIONS = new Set(["address", "token", "tls", "timeout", "replica", "traceparent"]);
const TLS_OPTIONS = new Set(["ca", "cert", "key", "serverName"]);

/** @internal */
export function checkOptions(options: ClientOptions): void {
  checkFields(options, "ClientOptions", CLIENT_OPTIONS);
  const { token, tls, timeout, traceparent } = options;
  if (traceparent !== undefined && typeof traceparent !== "function") {
    throw invalid("traceparent must be a function that gives the current trace context");
  }
  if (timeout !== undefined) checkTimeout(timeout);
  if (token !== undefined && !/^[!-~]+$/.test(token.trim())) {
    throw invalid("token must be one secret, without its name or role");
  }
  if (typeof tls !== "object") return;
  checkFields(tls, "TlsOptions", TLS_OPTIONS);
  for (const name of ["ca", "cert", "key"] as const) {
    if (tls[name]?.includes("-----BEGIN ") === false) {
      throw invalid(`tls.${name} must be the contents of a PEM file`);
    }
  }
}

/** @internal */
export function checkTimeout(timeout: unknown): number {
  if (typeof timeout === "number" && timeout >= 0) return timeout;
  throw invalid("timeout must be a number of milliseconds, and not negative");
}

/** @internal Each address, with its port. */
export function addressesOf({ address = "127.0.0.1" }: ClientOptions): string[] {
  return String(address)
    .split(",")
    .map((text) => {
      const parts = /^([\w.-]+|\[[\da-f:.]+\])(?::(\d+))?$/i.exec(text.trim());
      if (!parts) throw invalid(`address must be HOST:PORT or [IPv6]:PORT, not "${text}"`);
      const [, host, port = "7400"] = parts;
      return `${host}:${port}`;
    });
}
