// Controls whose value is one parameter of the URL.
import { useEffect, useRef, useState } from "preact/hooks";
import { number } from "../lib/format";
import { change, linkWith, type Query, useRoute } from "../lib/route";
import { Icon } from "./icon";

interface Control {
  name: string;
  label: string;
}

export type Options = [value: string, text: string][];

// A place in one list means nothing in another.
export const FROM_THE_START: Query = { page: null, cursor: null, at: null, line: null };
const TYPING_PAUSE_MS = 200;

interface TextProps extends Control {
  isSearch?: boolean;
  /** Shown while it is empty, in place of the label. */
  hint?: string;
  /** What the parameter has before the typed text. */
  prefix?: string;
}

export function TextFilter({ name, label, isSearch, hint, prefix = "" }: TextProps) {
  const value = useRoute().query[name]?.slice(prefix.length) ?? "";
  const [typed, setTyped] = useState<string | null>(null);
  useEffect(() => {
    if (typed === null) return;
    const timer = setTimeout(() => {
      change({ ...FROM_THE_START, [name]: prefix + typed }, "replace");
      // A key can have come since the timer was set.
      setTyped((latest) => (latest === typed ? null : latest));
    }, TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [name, prefix, typed]);
  return (
    <label class={isSearch ? "field search" : hint ? "field wide" : "field"}>
      {isSearch && <Icon name="search" />}
      <input
        type="search"
        aria-label={label}
        aria-keyshortcuts={isSearch ? "/" : undefined}
        placeholder={hint ?? label}
        spellcheck={false}
        autocapitalize="off"
        value={typed ?? value}
        onInput={(event) => setTyped(event.currentTarget.value)}
      />
    </label>
  );
}

interface SelectProps {
  label: string;
  options: Options;
  /** One that is not among the options is added to them. */
  value: string;
  onChoose: (value: string) => void;
}

export function Select({ label, options, value, onChoose }: SelectProps) {
  const all: Options = options.some(([known]) => known === value) ? options : [...options, [value, value]];
  return (
    <select aria-label={label} value={value} onChange={(event) => onChoose(event.currentTarget.value)}>
      {all.map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function Picker({ name, label, options, fallback = "" }: Control & { options: Options; fallback?: string }) {
  const value = useRoute().query[name] ?? fallback;
  const choose = (chosen: string) => change({ ...FROM_THE_START, [name]: chosen });
  return <Select label={label} options={options} value={value} onChoose={choose} />;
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
