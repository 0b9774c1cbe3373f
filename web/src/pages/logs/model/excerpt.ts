import { patternOf } from "./line";

export const FOLDED_LENGTH = 400;
const CONTEXT_LENGTH = 60;
const MOST_MATCHES = 5;

/** Never between the two halves of a character. */
const cutAt = (text: string, index: number) => (/[\udc00-\udfff]/.test(text.charAt(index)) ? index + 1 : index);

/** The start of a long line, and the first match if that lies further on. */
export function folded(message: string, search: string): string {
  if (message.length <= FOLDED_LENGTH) return message;
  const piece = (from: number, to: number) => message.slice(cutAt(message, from), cutAt(message, to));
  const found = search ? message.search(patternOf(search)) : -1;
  const end = found < 0 ? 0 : found + search.length + CONTEXT_LENGTH;
  const dots = end < message.length ? "…" : "";
  if (end <= FOLDED_LENGTH) return `${piece(0, FOLDED_LENGTH)}…`;
  if (found < FOLDED_LENGTH) return piece(0, end) + dots;
  return `${piece(0, FOLDED_LENGTH / 2)} … ${piece(found - CONTEXT_LENGTH, end)}${dots}`;
}

/** `text` in pieces, of which the odd ones are its first matches. */
export function splitAtMatches(text: string, search: string): string[] {
  if (!search) return [text];
  const pieces: string[] = [];
  let start = 0;
  for (const { 0: match, index } of text.matchAll(patternOf(search, "gi"))) {
    if (pieces.length === 2 * MOST_MATCHES) break;
    pieces.push(text.slice(start, index), match);
    start = index + match.length;
  }
  return [...pieces, text.slice(start)];
}
