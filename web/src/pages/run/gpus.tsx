import { useLayoutEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import { useAnswer } from "../../api/answer";
import type { Device, Rank, Why } from "../../api/types";
import { bytes, known, number, percent, secondsOf, watts } from "../../lib/format";
import { axesOf, IN_UTC } from "../../lib/plot";
import { useStore } from "../../lib/store";
import { colourOf, theme } from "../../lib/theme";
import { useWidth } from "../../lib/width";
import { Card, Table } from "../../parts/layout";
import { Age, nodeLink, WarningBadge } from "../../parts/marks";
import { Sparkline } from "../../parts/sparkline";
import { Lacks, Refused } from "../../parts/states";

const COLOURS = 8;
const DEVICES_SHOWN = 16;
const COLUMNS = ["GPU", "Node", "#Utilization", "Last hour", "#Memory", "#Power", "#Clock", "#Temperature", "#Idle"];
const POWERS_OF_TWO = Array.from({ length: 50 }, (_, i) => 2 ** i);
const PLOTS = [
  { key: "utilization", title: "Utilization", format: percent, least: 1, steps: undefined },
  { key: "power_watts", title: "Power", format: watts, least: 1, steps: undefined },
  { key: "memory_bytes", title: "Memory", format: bytes, least: 2 ** 30, steps: POWERS_OF_TWO },
] as const;

const nameOf = ({ rank, pod }: Rank | Device): string => (rank === null ? pod : `Rank ${rank}`);

interface Lines {
  times: number[];
  ranks: Rank[];
  culprit?: string;
}

/** With more ranks than colours, they share one, and what matters is the line that strays. */
function colourOfRank({ ranks, culprit }: Lines, i: number): string {
  if (ranks[i]?.pod === culprit) return "bad";
  return `series-${ranks.length > COLOURS ? 0 : i}`;
}

function Plot({ of, lines }: { of: (typeof PLOTS)[number]; lines: Lines }) {
  const box = useRef<HTMLDivElement>(null);
  const width = useWidth(box);
  const themeName = useStore(theme);
  useLayoutEffect(() => {
    if (!box.current || width === 0) return;
    const options: uPlot.Options = {
      width,
      height: 150,
      tzDate: IN_UTC,
      legend: { show: false },
      cursor: { show: false },
      scales: { y: { range: (_plot, _min, max) => [0, Math.max(of.least, max) * 1.05] } },
      axes: axesOf(of.format, 72, of.steps),
      series: [
        {},
        ...lines.ranks.map((_, i) => ({
          stroke: colourOf(colourOfRank(lines, i)),
          width: 1.5,
          points: { show: false },
        })),
      ],
    };
    const chart = new uPlot(options, [lines.times, ...lines.ranks.map((rank) => rank.series[of.key])], box.current);
    return () => chart.destroy();
  }, [of, lines, width, themeName]);
  return (
    <div>
      <small>{of.title}</small>
      <div
        class="chart low"
        role="img"
        aria-label={`${of.title} by rank. The table below has the current values.`}
        ref={box}
      />
    </div>
  );
}

function DeviceRow({ device, cluster, now }: { device: Device; cluster?: string; now: number }) {
  return (
    <tr>
      <td title={device.uuid ?? undefined}>
        {nameOf(device)}, GPU {device.index}
        {device.slice && `/${device.slice}`} {device.throttled && <WarningBadge text="Throttled" />}
        {device.xid && <WarningBadge text={`Xid ${device.xid}`} />}
      </td>
      <td class="quiet-links">
        <a href={nodeLink(device.node, cluster)}>{device.node}</a>
      </td>
      <td class="number">{known(device.utilization, percent)}</td>
      <td>
        <Sparkline values={device.series.utilization} />
      </td>
      <td class="number">{known(device.memory_bytes, bytes)}</td>
      <td class="number">{known(device.power_watts, watts)}</td>
      <td class="number">{known(device.clock_mhz, (mhz) => `${number(mhz)} MHz`)}</td>
      <td class="number">{known(device.temperature_celsius, (degrees) => `${degrees} °C`)}</td>
      <td class="number">
        <Age at={device.idle_since} now={now} />
      </td>
    </tr>
  );
}

/** For a run whose verdict has found series. */
export function Gpus({ id, cluster, why }: { id: string; cluster?: string; why: Why }) {
  const { reply, refusal } = useAnswer("top", { run_id: id, cluster }, { paceMs: 30_000 });
  const { ranks = [], devices = [], series } = reply?.runs[0] ?? {};
  if (!reply || !series) return refusal ? <Refused refusal={refusal} /> : null;
  const now = secondsOf(reply.observed_at);
  const times = series.utilization.map((_, i, all) => now - (all.length - 1 - i) * reply.series_step);
  const lines = { times, ranks, culprit: why.culprit?.name };
  const isOdd = (device: Device) => Number(device.throttled || device.xid !== null || device.idle_since !== null);
  const shown = devices.length > DEVICES_SHOWN ? [...devices].sort((a, b) => isOdd(b) - isOdd(a)) : devices;
  const plots = PLOTS.filter(({ key }) => ranks.some((rank) => rank.series[key].some((value) => value !== null)));
  return (
    <Card title="GPU use" aside={<small>The last hour, by rank</small>}>
      <Lacks errors={reply.errors.filter((error) => !why.errors.includes(error))} />
      <div class="plots">
        {plots.map((of) => (
          <Plot key={of.key} of={of} lines={lines} />
        ))}
      </div>
      <ul class="legend">
        {ranks.map(
          (rank, i) =>
            (ranks.length <= COLOURS || rank.pod === lines.culprit) && (
              <li key={rank.pod}>
                <i class="swatch" style={{ background: `var(--${colourOfRank(lines, i)})` }} />
                {nameOf(rank)}
              </li>
            ),
        )}
      </ul>
      <Table label="Devices" columns={COLUMNS}>
        {shown.slice(0, DEVICES_SHOWN).map((device) => (
          <DeviceRow
            key={`${device.pod} ${device.index} ${device.slice}`}
            device={device}
            cluster={cluster}
            now={now}
          />
        ))}
      </Table>
      {devices.length > DEVICES_SHOWN && (
        <small>
          {DEVICES_SHOWN} of {number(devices.length)}, those with problems first. <code>runlens top</code> lists them
          all.
        </small>
      )}
    </Card>
  );
}
