import uPlot from "uplot";
import { colourOf } from "./theme";

// For each size of tick: its format, and what stands under it when the year, month, day and so on change.
const TIME_TICKS = [
  [86_400, "{MMM} {D}", null, null, null, null, null, null, 1],
  [60, "{HH}:{mm}", "\n{MMM} {D}", null, "\n{MMM} {D}", null, null, null, 1],
  [1, "{HH}:{mm}:{ss}", null, null, null, null, null, null, 1],
];

export const IN_UTC = (seconds: number): Date => uPlot.tzDate(new Date(seconds * 1000), "UTC");

/** Time across, and values up. `size` is the room for the latter, in pixels, and `steps` are those between ticks. */
export function axesOf(format: (value: number) => string, size = 50, steps?: number[]): uPlot.Axis[] {
  const axis = { stroke: colourOf("muted"), font: "12px Inter, sans-serif", ticks: { show: false } };
  return [
    { ...axis, grid: { show: false }, space: 70, values: TIME_TICKS },
    {
      ...axis,
      ...(steps && { incrs: steps }),
      size,
      grid: { stroke: colourOf("line"), width: 1 },
      values: (_plot, ticks) => ticks.map(format),
    },
  ];
}
