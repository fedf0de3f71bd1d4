// Every view is named by the URL's fragment: #/SCREEN/NAME?PARAMETERS.
import { Store, useStore } from "./store";

export type Screen = "overview" | "boards" | "players" | "queues" | "keys" | "history";
export type Params = Record<string, string | undefined>;

export interface Route {
  screen: string;
  /** The board, player, queue or key that is open. Empty on a screen's list. */
  name: string;
  params: Params;
}

function parse(fragment: string): Route {
  const [, screen = "", name = "", query = ""] =
    /^#\/([^/?]*)\/?([^?]*)\??(.*)/.exec(fragment) ?? [];
  return {
    screen: screen || "overview",
    // Unlike decodeURIComponent, this takes a link that was cut off in the middle of an escape.
    name: new URLSearchParams(`=${name.replace(/[+&]/g, encodeURIComponent)}`).get("") ?? "",
    params: Object.fromEntries(new URLSearchParams(query)),
  };
}

function format({ screen, name, params }: Route): string {
  const given = Object.entries(params).filter((pair): pair is [string, string] => Boolean(pair[1]));
  const query = new URLSearchParams(given).toString();
  const path = `#/${screen}${name && "/"}${encodeURIComponent(name)}${query && "?"}${query}`;
  return path.replaceAll("%3A", ":");
}

const route = new Store(parse(location.hash));
addEventListener("hashchange", () => route.set(parse(location.hash)));

export const useRoute = (): Route => useStore(route);

export const link = (screen: Screen, name = "", params: Params = {}): string =>
  format({ screen, name, params });

/**
 * A link to the present view, with some parameters changed or removed. It leads to the first page
 * unless `changes` names another, since a page's token suits only the search that it came from.
 */
export const linkHere = (changes: Params): string =>
  format({ ...route.get(), params: { ...route.get().params, page: "", sidePage: "", ...changes } });

export function go(to: string): void {
  location.hash = to;
}

/** Goes there in place of the present view, so that Back skips this one. */
export function redirect(to: string): void {
  history.replaceState(null, "", to);
  route.set(parse(location.hash));
}

/** Changes parameters without adding to the browser's history, as for each letter of a search. */
export const setParams = (changes: Params): void => redirect(linkHere(changes));

/** Where a key of this type is shown. */
export const screenOfType = (type: string): Screen =>
  type === "board" ? "boards" : type === "queue" ? "queues" : "keys";

export const linkToKey = (key: string, type: string): string => link(screenOfType(type), key);
