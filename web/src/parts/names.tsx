import { number } from "../lib/format";

const NAMES_SHOWN = 12;

export interface Name {
  text: string;
  href?: string;
}

/** A list that folds when it is long. */
export function Names({ names }: { names: Name[] }) {
  const items = names.map(({ text, href }, i) => <li key={i}>{href ? <a href={href}>{text}</a> : text}</li>);
  if (names.length === 0) return <span class="muted">None</span>;
  if (names.length <= NAMES_SHOWN) return <ul class="names">{items}</ul>;
  return (
    <details>
      <summary>All {number(names.length)}</summary>
      <ul class="names">{items}</ul>
    </details>
  );
}
