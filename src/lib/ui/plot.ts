import uPlot from 'uplot';
import 'uplot/dist/uPlot.min.css';

export interface ChartSeries {
  label: string;
  /** The name of a colour token, such as `control` or `series-1`. */
  color: string;
  /** One for each x; null leaves a gap. */
  values: (number | null)[];
  /** For each x, whether the true value may be higher. */
  lowerBounds?: boolean[];
}

export interface PlotShape {
  kind: 'lines' | 'bars' | 'stacked';
  time: boolean;
  height: number;
  colors: string[];
  format: (value: number) => string;
  formatTick?: (x: number) => string;
  /** Keeps the y axis to whole numbers. */
  integers: boolean;
  onhover: (index: number | null) => void;
  onselect?: (from: number, to: number) => void;
}

const FONT = '11px "Inter Variable", system-ui, sans-serif';
const INTEGER_STEPS = Array.from({ length: 13 }, (_, power) => [1, 2, 5].map((n) => n * 10 ** power)).flat();
const MONTH_MS = 28 * 86_400_000;
const BAR_SHARE = 0.72;
const MAX_BAR_WIDTH = 36;

/** A canvas cannot read custom properties, so let the browser resolve them. */
function resolveColor(host: HTMLElement, token: string): string {
  const probe = host.appendChild(document.createElement('span'));
  probe.style.color = `var(--${token})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

/** Labels a tick at midnight with its date, and any other tick with its time. */
function timeLabel(time: number, stepMs: number): string {
  const date = new Date(time);
  if (date.getHours() + date.getMinutes() + date.getSeconds() > 0) {
    return date.toLocaleTimeString(undefined, { timeStyle: stepMs < 60_000 ? 'medium' : 'short' });
  }
  const detail = stepMs >= MONTH_MS ? ({ year: 'numeric' } as const) : ({ day: 'numeric' } as const);
  return date.toLocaleDateString(undefined, { month: 'short', ...detail });
}

const stepOf = (xs: ArrayLike<number>) => (xs.length > 1 ? xs[1]! - xs[0]! : 1);

/** Draws the bars for each x side by side. */
function groupedBars(position: number, count: number): uPlot.Series.PathBuilder {
  const width = (plot: uPlot) => (stepOf(plot.data[0]) * BAR_SHARE) / count;
  const starts = (plot: uPlot) => Array.from(plot.data[0], (x) => x + (position - count / 2) * width(plot));
  return uPlot.paths.bars!({
    disp: { x0: { unit: 1, values: starts }, size: { unit: 1, values: (plot) => [width(plot) * 0.92] } },
  });
}

function seriesOptions(shape: PlotShape, color: string, position: number): uPlot.Series {
  if (shape.kind === 'lines') {
    return { stroke: color, width: 1.75, spanGaps: shape.time, points: { show: true, size: 4, fill: color } };
  }
  const paths =
    shape.kind === 'bars'
      ? groupedBars(position, shape.colors.length)
      : uPlot.paths.bars!({ size: [BAR_SHARE, MAX_BAR_WIDTH] });
  return { fill: color, width: 0, paths, points: { show: false } };
}

/** Stacked bars are drawn as running totals, tallest first, so that each covers the lower part of the previous one. */
export function plotData(kind: PlotShape['kind'], x: number[], series: ChartSeries[]): uPlot.AlignedData {
  if (kind !== 'stacked') return [x, ...series.map(({ values }) => values)];
  let totals = x.map(() => 0);
  const layers = series.map(({ values }) => (totals = totals.map((sum, at) => sum + (values[at] ?? 0))));
  return [x, ...layers.reverse()];
}

export function createPlot(host: HTMLElement, shape: PlotShape): uPlot {
  const colors = shape.colors.map((token) => resolveColor(host, token));
  if (shape.kind === 'stacked') colors.reverse();
  const axis = { stroke: resolveColor(host, 'text-3'), font: FONT, ticks: { show: false } };

  function selected(plot: uPlot) {
    const { left, width } = plot.select;
    if (width < 4) return;
    plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
    shape.onselect?.(plot.posToVal(left, 'x'), plot.posToVal(left + width, 'x'));
  }

  const options: uPlot.Options = {
    width: host.clientWidth,
    height: shape.height,
    ms: 1,
    padding: [10, 20, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { x: Boolean(shape.onselect), setScale: false } },
    scales: {
      x: {
        time: shape.time,
        range: ({ data: [xs] }) => [(xs[0] ?? 0) - stepOf(xs) / 2, (xs[xs.length - 1] ?? 0) + stepOf(xs) / 2],
      },
      y: { range: (_plot, min, max) => [Math.min(0, min ?? 0), max > 0 ? max * 1.08 : 1] },
    },
    axes: [
      {
        ...axis,
        grid: { show: false },
        ...(shape.time
          ? {
              size: 26,
              space: 76,
              values: (_plot, ticks, _axis, _space, step) => ticks.map((tick) => timeLabel(tick, step)),
            }
          : {
              size: 26,
              incrs: INTEGER_STEPS,
              ...(shape.formatTick && { space: 72 }),
              values: (_plot, ticks) => ticks.map(shape.formatTick ?? String),
            }),
      },
      {
        ...axis,
        size: 62,
        space: 28,
        grid: { stroke: resolveColor(host, 'border'), width: 1 },
        values: (_plot, ticks) => ticks.map((tick) => shape.format(tick)),
        ...(shape.integers && { incrs: INTEGER_STEPS }),
      },
    ],
    series: [{}, ...colors.map((color, position) => seriesOptions(shape, color, position))],
    hooks: { setSelect: [selected], setCursor: [(plot) => shape.onhover(plot.cursor.idx ?? null)] },
  };
  return new uPlot(options, [[], ...colors.map(() => [])], host);
}
