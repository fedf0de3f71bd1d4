// Hooks that read from the server and keep what they read fresh.
//
// Nothing is read while the tab is hidden. While the server is away, a query keeps its last data
// and tries again, which is how the console gets through a restart.
import { useEffect, useRef, useState } from "react";

import { Store, useStore } from "../store";
import {
  call,
  hasCode,
  isOutage,
  type Method,
  type RequestOf,
  type ResponseOf,
  stream,
} from "./calls";

export interface Query<T> {
  data?: T;
  error?: Error;
}

const REFRESH_MS = 2000;
const RETRY_MS = 1000;
/** A slow query, such as a search of a million boards, rests this many times as long as it ran. */
const REST_FACTOR = 10;

const revision = new Store(0);
const visible = new Store(!document.hidden);
document.addEventListener("visibilitychange", () => visible.set(!document.hidden));

/** The error of each query that the server cannot answer just now, and whose data is thus old. */
export const outages = new Store<Error[]>([]);

/** Has every query read again now. */
export const refresh = (): void => revision.set(revision.get() + 1);

/** Runs `read` again and again, for as long as `inputs` stay the same. They must suit JSON. */
function useRepeated<T>(
  inputs: unknown,
  read: (show: (data: T) => void, signal: AbortSignal) => Promise<number>,
): Query<T> {
  const key = JSON.stringify(inputs);
  const [state, setState] = useState<Query<T> & { key?: string }>({});
  const latest = useRef(read);
  useEffect(() => {
    latest.current = read;
  });
  const currentRevision = useStore(revision);
  const active = useStore(visible);

  useEffect(() => {
    if (!active) return;
    const controller = new AbortController();
    const { signal } = controller;
    let timer: number | undefined;
    const show = (data: T) => {
      if (!signal.aborted) setState({ key, data });
    };
    const fail = (error: unknown) => {
      if (signal.aborted) return 0;
      const away = isOutage(error);
      setState((old) => ({
        key,
        data: away && old.key === key ? old.data : undefined,
        error: error as Error,
      }));
      // Asking again would only fill the server's log with refusals.
      if (hasCode(error, "unauthenticated") || hasCode(error, "permission_denied")) return Infinity;
      return away ? RETRY_MS : REFRESH_MS;
    };
    const run = async () => {
      const pause = await latest.current(show, signal).catch(fail);
      if (!signal.aborted && pause < Infinity) timer = setTimeout(() => void run(), pause);
    };
    void run();
    return () => {
      controller.abort();
      clearTimeout(timer);
    };
  }, [key, currentRevision, active]);

  const query: Query<T> = state.key === key ? state : {};
  const { error } = query;
  useEffect(() => {
    if (!error || !isOutage(error)) return;
    outages.set([...outages.get(), error]);
    return () => outages.set(outages.get().filter((other) => other !== error));
  }, [error]);
  return query;
}

/** What `load` gives, for data that takes several calls. */
export function useLoad<T>(
  inputs: unknown,
  load: (signal: AbortSignal) => Promise<T>,
  everyMs = REFRESH_MS,
): Query<T> {
  return useRepeated(inputs, async (show, signal) => {
    const start = performance.now();
    show(await load(signal));
    return Math.max(everyMs, REST_FACTOR * (performance.now() - start - 200));
  });
}

export function useQuery<M extends Method>(
  method: M,
  request: RequestOf<M>,
  everyMs?: number,
): Query<ResponseOf<M>> {
  return useLoad([method, request], (signal) => call(method, request, { signal }), everyMs);
}

/** The latest message of a stream, which is opened again if it ends. */
export function useWatch<M extends Method>(method: M, request: RequestOf<M>): Query<ResponseOf<M>> {
  return useRepeated([method, request], async (show, signal) => {
    let opened = false;
    try {
      for await (const message of stream(method, request, signal)) {
        opened = true;
        show(message);
      }
    } catch (error) {
      // A proxy cuts a quiet stream. That is an outage only if it cannot be opened again.
      if (!opened || !isOutage(error)) throw error;
    }
    return RETRY_MS;
  });
}
