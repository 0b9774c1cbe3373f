import type { Trace } from "../api/types";

/** Utilization as bars from 0 to 100%, with none where it is not known. */
export function Sparkline({ values }: { values: Trace }) {
  if (values.every((value) => value === null)) return <>–</>;
  return (
    <svg class="sparkline" viewBox={`0 0 ${values.length} 20`} preserveAspectRatio="none" aria-hidden="true">
      <rect class="floor" y={19} width={values.length} height={1} />
      {values.map(
        (value, i) => value !== null && <rect key={i} x={i} width={0.85} y={19 - 19 * value} height={1 + 19 * value} />,
      )}
    </svg>
  );
}
