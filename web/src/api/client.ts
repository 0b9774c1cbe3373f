import { type Query, queryText } from "../lib/route";
import { keptStore, Store } from "../lib/store";
import type { Replies } from "./types";

/** Lasts as long as the tab, and never enters a URL. Empty without --auth, and behind a proxy that adds its own. */
export const token = keptStore("sessionStorage", "runlens.token");

/** Which of a server's several clusters issued the token. A service account's token needs none. */
export const tokenCluster = keptStore("sessionStorage", "runlens.token-cluster");

/** Set while the server wants another token. It holds why the last one was refused, or "" if there was none. */
export const tokenWanted = new Store<string | null>(null);

/** `code` is one of the API's, or "unreachable". */
export class Refusal extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }

  /** Whether asking again can help. */
  get isRetryable(): boolean {
    return !["forbidden", "not_found", "invalid", "ambiguous", "unauthenticated", "too_large"].includes(this.code);
  }
}

export const asRefusal = (error: unknown): Refusal =>
  error instanceof Refusal ? error : new Refusal("unreachable", "the runlens server does not answer");

async function refusalOf(response: Response): Promise<Refusal> {
  // A proxy's own refusal is not in our form.
  const body = (await response.json().catch(() => null)) as { code?: unknown; error?: unknown } | null;
  if (typeof body?.code === "string" && typeof body.error === "string") return new Refusal(body.code, body.error);
  const code = { 401: "unauthenticated", 403: "forbidden" }[response.status] ?? "unreachable";
  return new Refusal(code, `the server, or a proxy before it, answered with status ${response.status}`);
}

/** How many requests have long had no answer, as when other windows hold all of the browser's connections. */
export const overdueRequests = new Store(0);
const OVERDUE_MS = 5000;

async function countingIfOverdue(request: Promise<Response>): Promise<Response> {
  let counted = 0;
  const timer = setTimeout(() => overdueRequests.set(overdueRequests.get() + ++counted), OVERDUE_MS);
  try {
    return await request;
  } finally {
    clearTimeout(timer);
    overdueRequests.set(overdueRequests.get() - counted);
  }
}

async function send(route: string, query: Query, signal?: AbortSignal, body?: string): Promise<Response> {
  const sent = token.get();
  const headers: Record<string, string> = sent ? { Authorization: `Bearer ${sent}` } : {};
  if (sent && tokenCluster.get()) headers["Runlens-Token-Cluster"] = encodeURIComponent(tokenCluster.get());
  const method = body === undefined ? "GET" : "POST";
  const response = await countingIfOverdue(
    fetch(`api/v1/inspect/${route}${queryText(query)}`, { method, headers, body, signal }),
  );
  if (response.ok) return response;
  const refusal = await refusalOf(response);
  if (response.status === 401 && sent === token.get() && tokenWanted.get() === null) {
    tokenWanted.set(sent && refusal.message);
    token.set("");
  }
  throw refusal;
}

const REPLY_TIMEOUT_MS = 60_000;

export async function ask<R extends keyof Replies>(
  route: R,
  query: Query,
  signal: AbortSignal,
  body?: string,
): Promise<Replies[R]> {
  const response = await send(route, query, AbortSignal.any([signal, AbortSignal.timeout(REPLY_TIMEOUT_MS)]), body);
  return (await response.json()) as Replies[R];
}

// The server sends something every 15 seconds, so a longer silence is a connection that died unannounced.
const SILENCE_MS = 40_000;

/** The lines of a streamed reply, as many at a time as have arrived. It starts with none, once the server accepts. */
export async function* askForLines(route: string, query: Query, signal: AbortSignal): AsyncGenerator<string[]> {
  const hangUp = new AbortController();
  let timer = setTimeout(() => hangUp.abort(), SILENCE_MS);
  try {
    const response = await send(route, query, AbortSignal.any([signal, hangUp.signal]));
    yield [];
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = "";
    for (let piece = await reader?.read(); piece && !piece.done; piece = await reader?.read()) {
      clearTimeout(timer);
      timer = setTimeout(() => hangUp.abort(), SILENCE_MS);
      const lines = (unfinished + piece.value).split("\n");
      unfinished = lines.pop() ?? "";
      yield lines;
    }
  } finally {
    clearTimeout(timer);
    hangUp.abort();
  }
}

/** Resolves after `ms`, or as soon as `signal` fires. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, signal.aborted ? 0 : ms);
    signal.addEventListener("abort", end);
  });
}
