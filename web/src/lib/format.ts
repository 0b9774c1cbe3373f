const numbers = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const smallNumbers = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });

export const number = (value: number): string => (Math.abs(value) < 1 ? smallNumbers : numbers).format(value);

export const count = (value: number, noun: string): string => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

export const secondsOf = (timestamp: string): number => Date.parse(timestamp) / 1000;

/** "2026-12-25T06:04:00Z" */
export const timestampOf = (seconds: number): string => new Date(seconds * 1000).toISOString().replace(".000", "");

export function duration(seconds: number): string {
  const whole = Math.max(0, Math.floor(seconds));
  if (whole < 120) return `${whole}s`;
  if (whole < 7200) return `${Math.floor(whole / 60)}m`;
  return whole < 172_800 ? `${Math.floor(whole / 3600)}h` : `${Math.floor(whole / 86_400)}d`;
}

// Times are in UTC throughout, as they are in verdicts and in the CLI.
export const timeOfDay = (seconds: number): string => new Date(seconds * 1000).toISOString().slice(11, 19);

export function dayOf(seconds: number): string {
  // Intl would first load its time zones, which stalls the page.
  const date = new Date(seconds * 1000);
  return `${date.toUTCString().slice(8, 11)} ${date.getUTCDate()}`;
}

export const dateAndTime = (seconds: number): string => `${dayOf(seconds)}, ${timeOfDay(seconds)} UTC`;

export const capitalized = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** An amount of a resource, in the unit that people know it by. */
export function amount(resource: string, value: number): string {
  if (!/^(memory|ephemeral-storage|hugepages-)/.test(resource) || value === 0) return number(value);
  const power = Math.max(0, Math.min(5, Math.floor(Math.log2(value) / 10)));
  return `${number(value / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB"][power] ?? ""}`;
}

export const percent = (share: number): string => `${Math.round(share * 100)}%`;

export const watts = (value: number): string => (value < 1000 ? `${number(value)} W` : `${number(value / 1000)} kW`);

export const bytes = (value: number): string => amount("memory", value);

/** A dash for what is not known, which is not zero. */
export const known = (value: number | null | undefined, format: (value: number) => string): string =>
  value === null || value === undefined ? "–" : format(value);
