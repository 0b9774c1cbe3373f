// Controls whose value is one parameter of the URL.
import { useEffect, useRef, useState } from "preact/hooks";
import { number } from "../lib/format";
import { change, linkWith, type Query, useRoute } from "../lib/route";
import { Icon } from "./icon";

interface Control {
  name: string;
  label: string;
}

type Options = [value: string, text: string][];

// A place in one list means nothing in another.
const FROM_THE_START: Query = { page: null, cursor: null, at: null, line: null };
const TYPING_PAUSE_MS = 200;

export function TextFilter({ name, label, isSearch }: Control & { isSearch?: boolean }) {
  const value = useRoute().query[name] ?? "";
  const [typed, setTyped] = useState<string | null>(null);
  useEffect(() => {
    if (typed === null) return;
    const timer = setTimeout(() => {
      change({ ...FROM_THE_START, [name]: typed }, "replace");
      setTyped(null);
    }, TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [name, typed]);
  return (
    <label class={isSearch ? "field search" : "field"}>
      {isSearch && <Icon name="search" />}
      <input
        type="search"
        aria-label={label}
        aria-keyshortcuts={isSearch ? "/" : undefined}
        placeholder={label}
        spellcheck={false}
        autocapitalize="off"
        value={typed ?? value}
        onInput={(event) => setTyped(event.currentTarget.value)}
      />
    </label>
  );
}

export function Picker({ name, label, options, fallback = "" }: Control & { options: Options; fallback?: string }) {
  const value = useRoute().query[name] ?? fallback;
  const all: Options = options.some(([known]) => known === value) ? options : [...options, [value, value]];
  return (
    <select
      aria-label={label}
      value={value}
      onChange={(event) => change({ ...FROM_THE_START, [name]: event.currentTarget.value })}
    >
      {all.map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function Tabs({ name, label, options, fallback = "" }: Control & { options: Options; fallback?: string }) {
  const value = useRoute().query[name] ?? fallback;
  return (
    <div class="tabs" role="group" aria-label={label}>
      {options.map(([option, text]) => (
        <a key={option} href={linkWith({ ...FROM_THE_START, [name]: option })} aria-current={option === value}>
          {text}
        </a>
      ))}
    </div>
  );
}

/** A filter that came with a link, and can only be taken off. */
export function Chip({ name, label }: Control) {
  const value = useRoute().query[name];
  if (!value) return null;
  return (
    <a
      class="button chip"
      href={linkWith({ ...FROM_THE_START, [name]: null })}
      aria-label={`Remove ${label}: ${value}`}
    >
      <span>
        {label}: {value}
      </span>
      <Icon name="close" />
    </a>
  );
}

/** Counts from 1, whatever the URL holds. */
export const pageOf = (query: Record<string, string>): number => Math.max(1, Number.parseInt(query.page ?? "") || 1);

export function Pager({ total, size }: { total: number; size: number }) {
  const page = pageOf(useRoute().query);
  const element = useRef<HTMLElement>(null);
  const pages = Math.max(1, Math.ceil(total / size));
  if (pages === 1 && page === 1) return null;
  const step = (text: string, to: number, isPossible: boolean) => (
    <button
      disabled={!isPossible}
      onClick={() => {
        change({ page: to > 1 && to });
        element.current?.parentElement?.scrollIntoView();
      }}
    >
      {text}
    </button>
  );
  return (
    <nav class="pager" aria-label="Pages" ref={element}>
      <span class="muted">
        Page {number(page)} of {number(pages)}
      </span>
      {step("First", 1, page > 1)}
      {step("Previous", Math.min(pages, page - 1), page > 1)}
      {step("Next", page + 1, page < pages)}
      {step("Last", pages, page !== pages)}
    </nav>
  );
}
