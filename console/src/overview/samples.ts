// The server keeps only running totals, so the charts are made from readings that this tab takes.
import { useEffect } from "react";
import type { GetStatusResponse, GetStatusResponseHistogram as Histogram } from "rung-api";

import { type Query, useQuery } from "../api/queries";
import { Store } from "../store";

export const WINDOW_MS = 120_000;
const EVERY_MS = 1000;
/** Rates and percentiles cover this many readings, so that a quiet server's are not all spikes. */
const SMOOTHING = 3;
/** Ordinary answers, such as that a player has no score yet. */
const EXPECTED_CODES = ["NOT_FOUND", "ALREADY_EXISTS", "CANCELLED"];

export interface Sample {
  time: number;
  /** A second. */
  requests: number;
  errors: number;
  byMethod: [method: string, rate: number][];
  /** The median and the 99th percentile in milliseconds, or nothing if none was measured. */
  latency: number[];
  lateness: number[];
  memory: number;
}

export const status = new Store<Query<GetStatusResponse>>({});
export const samples = new Store<Sample[]>([]);
let readings: GetStatusResponse[] = [];

const tenths = (value: number) => Math.round(10 * value) / 10;
const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

function percentiles(before?: Histogram, now?: Histogram): number[] {
  const counts = now?.counts.map((count, bucket) => count - (before?.counts[bucket] ?? 0)) ?? [];
  if (!now || sum(counts) <= 0) return [];
  return [0.5, 0.99].map((share) => {
    let wanted = share * sum(counts);
    let bucket = 0;
    while (wanted > counts[bucket]) wanted -= counts[bucket++];
    const low = bucket > 0 ? now.bounds[bucket - 1] : 0;
    const high = now.bounds.at(bucket) ?? low;
    return 1000 * (low + ((high - low) * wanted) / counts[bucket]);
  });
}

function between(before: GetStatusResponse, now: GetStatusResponse): Sample {
  const seconds = ((now.uptime ?? 0) - (before.uptime ?? 0)) / 1000;
  const failures = ({ requests }: GetStatusResponse) =>
    sum(
      requests
        .flatMap(({ errors }) => Object.entries(errors))
        .map(([code, count]) => (EXPECTED_CODES.includes(code) ? 0 : count)),
    );
  const byMethod = now.requests.map(({ method, total }): [string, number] => {
    const earlier = before.requests.find((other) => other.method === method)?.total ?? 0;
    return [method, tenths((total - earlier) / seconds)];
  });
  return {
    time: Date.now(),
    requests: sum(byMethod.map(([, rate]) => rate)),
    errors: tenths((failures(now) - failures(before)) / seconds),
    byMethod: byMethod.filter(([, rate]) => rate > 0).sort((a, b) => b[1] - a[1]),
    latency: percentiles(before.latency, now.latency),
    lateness: percentiles(before.lateness, now.lateness),
    memory: now.memory?.used ?? 0,
  };
}

function record(now: GetStatusResponse): void {
  // Totals cannot be compared across a restart, or between nodes behind a balancer.
  const comparable = (before: GetStatusResponse) => {
    const age = (now.uptime ?? 0) - (before.uptime ?? 0);
    return before.cluster?.node === now.cluster?.node && age > 0 && age < 10 * EVERY_MS;
  };
  readings = readings.filter(comparable).slice(-SMOOTHING);
  if (readings.length > 0) {
    const recent = samples.get().filter(({ time }) => time > Date.now() - WINDOW_MS);
    samples.set([...recent, between(readings[0], now)]);
  }
  readings.push(now);
}

/** Takes readings on every screen, so that the charts are full when the user comes back to them. */
export function Sampler(): null {
  const { data, error } = useQuery("Admin.GetStatus", {}, EVERY_MS);
  useEffect(() => {
    status.set({ data, error });
    return () => status.set({});
  }, [data, error]);
  useEffect(() => data && record(data), [data]);
  return null;
}
