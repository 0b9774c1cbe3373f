import { keptStore, Store } from "./store";

const chosen = keptStore("localStorage", "runlens.theme");
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (systemIsDark.matches ? "dark" : "light");

export const theme = new Store("");

function apply(): void {
  const name = chosen.get() || systemTheme();
  document.documentElement.dataset.theme = name;
  theme.set(name);
}
apply();
chosen.subscribe(apply);
systemIsDark.addEventListener("change", apply);

/** Choosing the system's own theme goes back to following the system. */
export function toggleTheme(): void {
  const other = theme.get() === "dark" ? "light" : "dark";
  chosen.set(other === systemTheme() ? "" : other);
}

/** The colour that a CSS variable has now, for a canvas. */
export function colourOf(variable: string): string {
  const probe = document.body.appendChild(document.createElement("i"));
  probe.style.color = `var(--${variable})`;
  const colour = getComputedStyle(probe).color;
  probe.remove();
  return colour;
}

export const SERIES_COLOURS = 8;
