// Shows a listing of any length one page at a time.
import { useState } from "react";

import { call, hasCode, type Method, type RequestOf, type ResponseOf } from "./calls";
import { type Query, useLoad } from "./queries";

export const PAGE_SIZE = 50;
const MAX_PAGE_SIZE = 1000;
/** A search that has not filled a page by now shows what it has, and offers to go on. */
const SEARCH_MS = 2500;
/** One that has found nothing at all goes on for longer. */
const EMPTY_SEARCH_MS = 20_000;

export interface Pages<Item> extends Query<Item[]> {
  /** From 1. */
  number: number;
  previous?: () => void;
  next?: () => void;
}

export type FetchPage<Item> = (
  page: { pageToken: string; pageSize: number },
  signal: AbortSignal,
) => Promise<{ items: Item[]; nextPageToken: string }>;

/** A filter can leave the server's pages short or empty, so this joins as many as it takes. */
async function fill<Item>(fetchPage: FetchPage<Item>, pageToken: string, signal: AbortSignal) {
  const start = performance.now();
  const items: Item[] = [];
  const hasTime = () =>
    performance.now() - start < (items.length > 0 ? SEARCH_MS : EMPTY_SEARCH_MS);
  let pageSize = PAGE_SIZE;
  do {
    const page = await fetchPage({ pageToken, pageSize }, signal);
    items.push(...page.items);
    pageToken = page.nextPageToken;
    if (page.items.length < PAGE_SIZE / 4) pageSize = Math.min(4 * pageSize, MAX_PAGE_SIZE);
  } while (pageToken && items.length < PAGE_SIZE / 2 && hasTime());
  return { items, nextPageToken: pageToken };
}

export function usePagesOf<Item>(inputs: unknown, fetchPage: FetchPage<Item>): Pages<Item> {
  const key = JSON.stringify(inputs);
  const [trail, setTrail] = useState({ key, tokens: [] as string[] });
  const tokens = trail.key === key ? trail.tokens : [];
  const turnTo = (tokens: string[]) => setTrail({ key, tokens });

  const { data, error } = useLoad([key, tokens], (signal) =>
    fill(fetchPage, tokens.at(-1) ?? "", signal).catch((error: unknown) => {
      // Some page tokens do not outlive a restart.
      const stale = hasCode(error, "aborted") || hasCode(error, "invalid_argument");
      if (stale && tokens.length > 0) turnTo([]);
      throw error;
    }),
  );
  return {
    data: data?.items,
    error,
    number: tokens.length + 1,
    previous: tokens.length > 0 ? () => turnTo(tokens.slice(0, -1)) : undefined,
    next: data?.nextPageToken ? () => turnTo([...tokens, data.nextPageToken]) : undefined,
  };
}

type PagedMethod = {
  [M in Method]: ResponseOf<M> extends { nextPageToken: string } ? M : never;
}[Method];

export function usePages<M extends PagedMethod, Item>(
  method: M,
  request: RequestOf<M>,
  itemsOf: (response: ResponseOf<M>) => Item[],
): Pages<Item> {
  return usePagesOf([method, request], async (page, signal) => {
    const response = await call(method, { ...request, ...page }, { signal });
    return { items: itemsOf(response), nextPageToken: response.nextPageToken };
  });
}
