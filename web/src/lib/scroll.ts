// A page is drawn only once its answer has come, which is too late for the browser to restore its position.
const PATIENCE_MS = 3000;

addEventListener("click", () => history.replaceState({ top: scrollY }, ""), { capture: true });

/** Scrolls a new page to its top, or one that Back returns to, to where it was left. Returns how to give up. */
export function scrollToPlace(): () => void {
  const top = (history.state as { top?: number } | null)?.top ?? 0;
  const growth = new ResizeObserver(() => {
    scrollTo(0, top);
    if (scrollY >= top - 1) growth.disconnect();
  });
  scrollTo(0, top);
  if (top > 0) growth.observe(document.body);
  setTimeout(() => growth.disconnect(), PATIENCE_MS);
  return () => growth.disconnect();
}
