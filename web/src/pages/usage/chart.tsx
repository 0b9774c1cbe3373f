import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { dateAndTime, number, sum } from "../../lib/format";
import { axesOf, IN_UTC } from "../../lib/plot";
import { useStore } from "../../lib/store";
import { colourOf, theme } from "../../lib/theme";
import { useWidth } from "../../lib/width";

export interface Series {
  name: string;
  /** A CSS variable. */
  colour: string;
  values: number[];
}

interface ChartData {
  /** When each step starts. */
  times: number[];
  step: number;
  series: Series[];
  /** When no server was watching, so that the bars may be too short. */
  gaps: { from: number; to: number }[];
}

function shade(chart: uPlot, gaps: ChartData["gaps"]): void {
  const { left, top, width, height } = chart.bbox;
  const xOf = (at: number) => Math.min(left + width, Math.max(left, chart.valToPos(at, "x", true)));
  chart.ctx.save();
  chart.ctx.fillStyle = colourOf("sunken");
  for (const { from, to } of gaps) chart.ctx.fillRect(xOf(from), top, xOf(to) - xOf(from), height);
  chart.ctx.restore();
}

function plot(
  element: HTMLElement,
  width: number,
  { times, step, series, gaps }: ChartData,
  onPoint: (i: number | null) => void,
) {
  // Each layer is drawn from the floor, the tallest first, and the lower ones cover it.
  const tops = series.map((_, i) =>
    times.map((_, at) => sum(series.slice(0, i + 1).map(({ values }) => values[at] ?? 0))),
  );
  const bars = uPlot.paths.bars?.({ size: [0.8, 80] });
  const [start = 0, end = 0] = [times[0], times.at(-1)];
  const options: uPlot.Options = {
    width,
    height: 220,
    tzDate: IN_UTC,
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
    scales: { x: { range: [start, end + step] }, y: { range: (_plot, _min, max) => [0, max * 1.05 || 1] } },
    axes: axesOf(number),
    series: [
      {},
      ...series
        .map(({ colour }) => ({ fill: colourOf(colour), width: 0, paths: bars, points: { show: false } }))
        .reverse(),
    ],
    hooks: { drawClear: [(chart) => shade(chart, gaps)], setCursor: [({ cursor }) => onPoint(cursor.idx ?? null)] },
  };
  return new uPlot(options, [times.map((at) => at + step / 2), ...tops.reverse()], element);
}

/** Stacked bars. The legend gives the sums, or the values of the step under the pointer. */
export function Chart({ label, data }: { label: string; data: ChartData }) {
  const { times, series, gaps } = data;
  const box = useRef<HTMLDivElement>(null);
  const width = useWidth(box);
  const themeName = useStore(theme);
  const [pointed, setPointed] = useState<number | null>(null);
  useLayoutEffect(() => {
    if (!box.current || width === 0) return;
    const chart = plot(box.current, width, data, setPointed);
    return () => chart.destroy();
  }, [data, width, themeName]);
  const at = pointed === null ? undefined : times[pointed];
  return (
    <>
      <div class="chart" role="img" aria-label={`${label}. The table below has the sums.`} ref={box} />
      <small>{at === undefined ? "Totals for the period:" : `From ${dateAndTime(at)}:`}</small>
      <ul class="legend">
        {series.map(({ name, colour, values }) => (
          <li key={colour}>
            <i class="swatch" style={{ background: `var(--${colour})` }} />
            {name} <b>{number(pointed === null ? sum(values) : (values[pointed] ?? 0))}</b>
          </li>
        ))}
        {gaps.length > 0 && <li>Shaded: not recorded</li>}
      </ul>
    </>
  );
}
