import type { ComponentChildren } from "preact";
import { useTitle } from "../lib/route";

interface Titled {
  title: string;
  aside?: ComponentChildren;
  children?: ComponentChildren;
}

export function PageHead({ title, aside, above, children }: Titled & { above?: ComponentChildren }) {
  useTitle(title);
  return (
    <div class="page-head">
      {above && <p class="muted">{above}</p>}
      <div class="row">
        <h1>{title}</h1>
        {aside}
      </div>
      {children}
    </div>
  );
}

export function Card({ title, aside, children }: Titled) {
  return (
    <section class="card">
      <div class="card-head">
        <h2>{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}

export function Tile({ title, figure, note }: { title: string; figure: string; note?: string }) {
  return (
    <Card title={title}>
      <p class="figure">
        {figure} {note && <span>{note}</span>}
      </p>
    </Card>
  );
}

/** Terms whose value is empty are left out. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }) {
  return (
    <dl class="facts">
      {Object.entries(facts).map(([term, value]) =>
        value ? (
          <div key={term}>
            <dt>{term}</dt>
            <dd>{value}</dd>
          </div>
        ) : null,
      )}
    </dl>
  );
}

/** A cell that a phone shows after its label, on a line under the row. */
export function Cell({
  label,
  isNumber,
  children,
}: {
  label: string;
  isNumber?: boolean;
  children: ComponentChildren;
}) {
  return (
    <td class={isNumber ? "number" : "quiet-links"} data-label={children ? label : undefined}>
      {children ?? "–"}
    </td>
  );
}

/** A column whose heading starts with "#" holds numbers. A narrow screen scrolls the table sideways. */
export function Table({ label, columns, children }: { label: string; columns: string[]; children: ComponentChildren }) {
  return (
    <div class="scrolls" role="group" aria-label={label} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column} class={column.startsWith("#") ? "number" : undefined}>
                {column.replace("#", "")}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}
