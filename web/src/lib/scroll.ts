addEventListener("click", () => history.replaceState({ top: scrollY }, ""), { capture: true });

/**
 * Calls `place` each time that the page grows, since it is drawn only as its answers come. That ends when `place`
 * returns true or the reader takes over. Returns how to end it sooner.
 */
export function keepPlacing(place: () => boolean): () => void {
  const reading = new AbortController();
  const growth = new ResizeObserver(() => place() && stop());
  const stop = () => {
    growth.disconnect();
    reading.abort();
  };
  growth.observe(document.body);
  for (const input of ["wheel", "pointerdown", "keydown"]) addEventListener(input, stop, { signal: reading.signal });
  return stop;
}

/** Scrolls a new page to its top, or one that Back returns to, to where it was left. Returns how to give up. */
export function scrollToPlace(): (() => void) | undefined {
  const top = (history.state as { top?: number } | null)?.top ?? 0;
  const { hash } = location;
  const place = () => {
    if (location.hash !== hash) return true;
    scrollTo(0, top);
    return scrollY >= top - 1;
  };
  place();
  return top > 0 ? keepPlacing(place) : undefined;
}
