const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5";

const PATHS = {
  failed: `${RING}M5.8 5.8l4.4 4.4m0-4.4l-4.4 4.4`,
  waiting: `${RING}M8 4.75V8l2.25 1.5`,
  placed: `${RING}M5.2 8h.01M8 8h.01M10.8 8h.01`,
  active: `${RING}M6.7 5.6v4.8L10.5 8z`,
  ended: `${RING}M5.4 8.2l1.8 1.8l3.4-3.8`,
  info: `${RING}M8 7.5V11M8 5h.01`,
  warning: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5h.01",
  lock: "M3.5 7.5h9v6h-9zM5.5 7.5V5a2.5 2.5 0 0 1 5 0v2.5",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9M10.5 10.5l3.25 3.25",
  sun: "M8 5.25a2.75 2.75 0 1 0 0 5.5a2.75 2.75 0 0 0 0-5.5M8 1.5v1m0 11v1M1.5 8h1m11 0h1M3.4 3.4l.7.7m7.8 7.8l.7.7m0-9.2l-.7.7m-7.8 7.8l-.7.7",
  moon: "M13.5 9.5A6 6 0 0 1 6.5 2.5a5.7 5.7 0 1 0 7 7z",
  download: "M8 2v8M4.75 7L8 10.25L11.25 7M2.5 13.5h11",
  copy: "M5.5 5.5h8v8h-8zM10.5 3.5v-1h-8v8h1",
  check: "M3 8.5l3.2 3.2L13 4.5",
  down: "M8 3v10M4 9l4 4l4-4",
  up: "M8 13V3M4 7l4-4l4 4",
  filter: "M2.5 4h11M4.5 8h7M6.5 12h3",
  person: "M8 2.5a2.6 2.6 0 1 0 0 5.2a2.6 2.6 0 0 0 0-5.2M3 13.5a5 3.8 0 0 1 10 0",
  close: "M4 4l8 8m0-8l-8 8",
  logo: "M7.3 1.5a5.8 5.8 0 1 0 0 11.6a5.8 5.8 0 0 0 0-11.6M11.8 11.8l2.9 2.9M3.8 7.6h1.5l1.3-2.6l1.6 4.6l1-2h1.6",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
