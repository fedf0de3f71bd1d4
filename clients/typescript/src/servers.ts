import { setMaxListeners } from "node:events";

import * as grpc from "@grpc/grpc-js";

import { RungError } from "./error";
import { addressesOf, type ClientOptions } from "./options";
import { now, onAbort } from "./retry";
import { errorOf } from "./status";
import { NO_BYTES } from "./wire/reader";

const CHANNEL_OPTIONS: grpc.ChannelOptions = {
  // As many pings as the server allows, so that a dead node is left within the default timeout.
  "grpc.keepalive_time_ms": 5000,
  "grpc.keepalive_timeout_ms": 3000,
  "grpc.initial_reconnect_backoff_ms": 100,
  "grpc.max_reconnect_backoff_ms": 1000,
  "grpc.dns_min_time_between_resolutions_ms": 1000,
  "grpc.service_config_disable_resolution": 1,
  "grpc.enable_retries": 0,
  "grpc.enable_channelz": 0,
  "grpc.use_local_subchannel_pool": 1,
  "grpc.max_receive_message_length": -1,
};
const ROUND_ROBIN = JSON.stringify({ loadBalancingConfig: [{ round_robin: {} }] });
const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\]):/;
const PROBE_MS = 1000;
/** gRPC throws on a timeout that its header cannot hold. */
const LONGEST_TIMEOUT_MS = 1e11;
/** What gRPC puts around the reason why it cannot connect. */
const PROBE_PADDING =
  /^No connection established\. Last error: (Error: )?|\s*\. Resolution note: $/g;

export type Stream = grpc.ClientDuplexStream<Buffer, Buffer>;

const unchanged = (bytes: Buffer): Buffer => bytes;

/** One address of a server or a cluster. Its calls carry encoded messages. */
export class Server {
  private readonly client: grpc.Client;
  private readonly metadata = new grpc.Metadata();

  constructor(
    readonly address: string,
    { token, tls }: ClientOptions,
    replica: boolean,
  ) {
    if (token !== undefined) this.metadata.set("authorization", `Bearer ${token.trim()}`);
    if (replica) this.metadata.set("rung-read", "replica");

    const { ca, key, cert, serverName } = typeof tls === "object" ? tls : {};
    const [caPem, keyPem, certPem] = [ca, key, cert].map((pem) => (pem ? Buffer.from(pem) : null));
    const credentials = tls
      ? grpc.credentials.createSsl(caPem, keyPem, certPem)
      : grpc.credentials.createInsecure();
    this.client = new grpc.Client(`dns:${address}`, credentials, {
      ...CHANNEL_OPTIONS,
      ...(replica && { "grpc.service_config": ROUND_ROBIN }),
      ...(serverName && { "grpc.ssl_target_name_override": serverName }),
      // gRPC would hand even a loopback address to the proxy in http_proxy.
      ...(LOOPBACK.test(address) && { "grpc.enable_http_proxy": 0 }),
    });
  }

  /** Starts to connect if it is not. */
  isConnected(): boolean {
    return this.client.getChannel().getConnectivityState(true) === grpc.connectivityState.READY;
  }

  call(
    path: string,
    request: Buffer,
    deadline: number,
    signal?: AbortSignal,
    traceparent?: string,
  ): Promise<Buffer> {
    const metadata = this.metadata.clone();
    if (traceparent !== undefined) metadata.set("traceparent", traceparent);
    const left = Math.ceil(deadline - now());
    const options = { deadline: left > LONGEST_TIMEOUT_MS ? Infinity : Date.now() + left };
    return new Promise((resolve, reject) => {
      const call = this.client.makeUnaryRequest(
        path,
        unchanged,
        unchanged,
        request,
        metadata,
        options,
        (error, reply) => {
          forget();
          if (error) reject(errorOf(error));
          else resolve(reply ?? NO_BYTES);
        },
      );
      const forget = onAbort([signal], () => call.cancel());
    });
  }

  /** The stream reports how it ended in its "status" event. */
  open(path: string): Stream {
    const stream = this.client.makeBidiStreamRequest(path, unchanged, unchanged, this.metadata);
    return stream.on("error", () => undefined);
  }

  close(): void {
    this.client.close();
  }
}

/** Chooses among the addresses: the same one while it works, or for replica reads each in turn. */
export class Servers {
  private readonly all: Server[];
  private next = 0;

  constructor(
    options: ClientOptions,
    private readonly replica: boolean,
  ) {
    this.all = addressesOf(options).map((address) => new Server(address, options, replica));
  }

  /**
   * A server that is connected, so that a request which is handed to it is really sent. Fails with
   * UNAVAILABLE and the cause if there is none within a second.
   */
  async connect(deadline = Infinity): Promise<Server> {
    return this.connected() ?? (await this.probe(Math.min(deadline, now() + PROBE_MS)));
  }

  /** Prefers the other servers to one that could not serve a request. */
  avoid(server: Server): void {
    this.next = this.all.indexOf(server) + 1;
  }

  close(): void {
    for (const server of this.all) server.close();
  }

  private connected(): Server | undefined {
    for (let tried = 0; tried < this.all.length; tried++, this.next++) {
      const server = this.all[this.next % this.all.length];
      if (!server.isConnected()) continue;
      if (this.replica) this.next++;
      return server;
    }
    return undefined;
  }

  // A channel tells why it cannot connect only by failing a call.
  private async probe(deadline: number): Promise<Server> {
    const finished = new AbortController();
    setMaxListeners(0, finished.signal);
    const probes = this.all.map(async (server) => {
      try {
        await server.call("/grpc.health.v1.Health/Check", NO_BYTES, deadline, finished.signal);
      } catch (error) {
        if (server.isConnected()) return server;
        const cause = (error as RungError).message.replace(PROBE_PADDING, "");
        throw new RungError("UNAVAILABLE", `${server.address}: ${cause}`);
      }
      return server;
    });
    try {
      const answered = await Promise.any(probes);
      return this.connected() ?? answered;
    } catch (error) {
      const causes = ((error as AggregateError).errors as Error[]).map((cause) => cause.message);
      throw new RungError("UNAVAILABLE", `cannot connect to ${causes.join("; or to ")}`);
    } finally {
      finished.abort();
    }
  }
}
