import { useLayoutEffect, useState } from "preact/hooks";

/** A value that outlives any one page, and that components can follow. */
export class Store<T> {
  private readonly listeners = new Set<() => void>();

  constructor(private value: T) {}

  get(): T {
    return this.value;
  }

  set(value: T): void {
    if (value === this.value) return;
    this.value = value;
    for (const listener of [...this.listeners]) listener();
  }

  /** Returns the function that unsubscribes. */
  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

export function useStore<T>(store: Store<T>): T {
  const [, setSeen] = useState(store.get());
  useLayoutEffect(() => {
    setSeen(store.get());
    return store.subscribe(() => setSeen(store.get()));
  }, [store]);
  return store.get();
}

/** A text that is kept in the browser's storage, or only in memory where a policy denies that. */
export function keptStore(storage: "localStorage" | "sessionStorage", key: string): Store<string> {
  try {
    const area = window[storage];
    const store = new Store(area.getItem(key) ?? "");
    store.subscribe(() => (store.get() ? area.setItem(key, store.get()) : area.removeItem(key)));
    return store;
  } catch {
    return new Store("");
  }
}
