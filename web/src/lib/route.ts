// The whole view is in the URL's fragment, so links work behind a proxy at any path.
import { useEffect } from "preact/hooks";
import { Store, useStore } from "./store";

export type Query = Record<string, string | number | boolean | null | undefined>;

export interface Route {
  page: string;
  query: Record<string, string>;
}

function readRoute(): Route {
  const [, page = "", query = ""] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { page, query: Object.fromEntries(new URLSearchParams(query)) };
}

const route = new Store(readRoute());
addEventListener("hashchange", () => route.set(readRoute()));

export const useRoute = (): Route => useStore(route);

/** "?a=1&b=2", without what is empty or false. */
export function queryText(query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value || value === 0);
  const text = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return text && `?${text.replaceAll("%2F", "/").replaceAll("%3A", ":")}`;
}

export const link = (page: string, query: Query = {}): string => `#/${page}${queryText(query)}`;

/** To a list, of the cluster that is in view. */
export const listLink = (page: string, query: Query = {}): string =>
  link(page, { ...query, cluster: route.get().query.cluster });

/** The present view, with `changes`. */
export const linkWith = (changes: Query): string => link(route.get().page, { ...route.get().query, ...changes });

export function change(changes: Query, how: "push" | "replace" = "push"): void {
  history[how === "push" ? "pushState" : "replaceState"](null, "", linkWith(changes));
  route.set(readRoute());
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · runlens`;
  }, [title]);
}
