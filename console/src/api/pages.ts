// Shows a listing of any length one page at a time. The page's token is a parameter of the URL.
import { go, linkHere, setParams, useRoute } from "../route";
import { call, hasCode, type Method, type RequestOf, type ResponseOf } from "./calls";
import { type Query, useLoad } from "./queries";

const PAGE_SIZE = 50;
const MAX_PAGE_SIZE = 1000;
/** A search that has not filled a page by now shows what it has, and offers to go on. */
const SEARCH_MS = 2500;
/** One that has found nothing at all goes on for longer. */
const EMPTY_SEARCH_MS = 20_000;

export interface Pages<Item> extends Query<Item[]> {
  /** From 1. Unknown on a later page that was opened by its link; `previous` is then the first. */
  number?: number;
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

/** For each page that Next has led to, the tokens of those before it. */
const trails = new Map<string, string[]>();

/** A view's second listing keeps its place in the parameter "sidePage". */
export function usePagesOf<Item>(
  inputs: unknown,
  fetchPage: FetchPage<Item>,
  param: "page" | "sidePage" = "page",
): Pages<Item> {
  const { params } = useRoute();
  const token = params[param] ?? "";
  const changesFor = (token: string) => ({ page: params.page, [param]: token });
  const keyOf = (token: string) => JSON.stringify([inputs, token]);
  const trail = token ? trails.get(keyOf(token)) : [];

  const { data, error } = useLoad([inputs, token], (signal) =>
    fill(fetchPage, token, signal).catch((error: unknown) => {
      // Some page tokens do not outlive a restart.
      const stale = hasCode(error, "aborted") || hasCode(error, "invalid_argument");
      if (stale && token) setParams(changesFor(""));
      throw error;
    }),
  );
  const next = data?.nextPageToken;
  const turnForward = (to: string) => {
    if (trail) trails.set(keyOf(to), [...trail, token]);
    go(linkHere(changesFor(to)));
  };
  return {
    data: data?.items,
    error,
    number: trail && trail.length + 1,
    previous: token ? () => go(linkHere(changesFor(trail?.at(-1) ?? ""))) : undefined,
    next: next ? () => turnForward(next) : undefined,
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
