// The filters that every list of runs has.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { change, type Query, type Route, useRoute } from "../lib/route";
import { FROM_THE_START, TextFilter } from "./controls";
import { Icon } from "./icon";

/** Which runs belong together, as in a sweep. */
export function ownershipIn({ namespace, selector, submitter, mine }: Route["query"]) {
  return { namespace: namespace?.trim(), selector: selector?.trim(), submitter: submitter?.trim(), mine };
}

export const filtersIn = (query: Route["query"]): Query => ({ ...ownershipIn(query), queue: query.queue?.trim() });

export function OwnershipFilters() {
  const { mine } = useRoute().query;
  return (
    <>
      <TextFilter name="selector" label="Labels" hint="Labels, such as sweep=lr" />
      <TextFilter name="namespace" label="Namespace" />
      <TextFilter name="submitter" label="Submitter" />
      <button aria-pressed={!!mine} onClick={() => change({ ...FROM_THE_START, mine: !mine })}>
        <Icon name={mine ? "check" : "person"} />
        Mine
      </button>
    </>
  );
}

/** `children` are the page's own. On a phone they fold away, unless the page opens with one of them set. */
export function Filters({ also = [], children }: { also?: string[]; children?: ComponentChildren }) {
  const { query } = useRoute();
  const used = [...Object.values(filtersIn(query)), ...also.map((name) => query[name])].filter(Boolean).length;
  const [isOpen, setOpen] = useState(used > 0);
  return (
    <div class="toolbar filters">
      <button class="fold" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <Icon name="filter" />
        Filters {used > 0 && `(${used})`}
      </button>
      <OwnershipFilters />
      <TextFilter name="queue" label="Queue" />
      {children}
    </div>
  );
}
