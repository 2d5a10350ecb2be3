// The plots. Coordinates are percentages, so that a plot scales to any width with a constant font size.

// A linear scale from the minimum to the maximum of `values`, so that it never exceeds the range of a score.
function createScale(values, { inverted = false, integerTicks = false } = {}) {
  let [min, max] = [Math.min(...values), Math.max(...values)];
  if (min === max) [min, max] = [Math.min(min, 0), Math.max(max, 1)];
  const minStep = Math.max((max - min) / 6, integerTicks ? 1 : 0);
  const step = [1, 2, 5, 10].map((m) => m * 10 ** Math.floor(Math.log10(minStep))).find((s) => s >= minStep);
  const [firstTick, lastTick] = [Math.ceil(min / step - 1e-9), Math.floor(max / step + 1e-9)];
  const toPercentage = (value) => `${(100 * (inverted ? max - value : value - min)) / (max - min)}%`;
  toPercentage.ticks =
    Array.from({ length: lastTick - firstTick + 1 }, (_, i) => +((firstTick + i) * step).toPrecision(12));
  return toPercentage;
}

const createGridLines = (x) =>
  x.ticks.map((tick) => createSvg("line", { class: "grid", x1: x(tick), x2: x(tick), y2: "100%" }));
const createXLabels = (x, y) =>
  x.ticks.map((tick) =>
    createSvg("text", { class: "x", x: x(tick), y, dy: 17, "text-anchor": "middle" }, String(tick)));
const createAxisTitle = (text, side) => createHtml("div", { class: `axis-title ${side}` }, text);

function renderIntervalPlot(board) {
  const x = createScale(board.systems.flatMap((system) => [system.value, ...(system.interval ?? [])]));
  const rows = board.systems.map((system) => {
    const [low, high] = system.interval ?? [system.value, system.value];
    const description =
      formatNumber(system.value) + (system.interval ? ` (${formatNumber(low)} to ${formatNumber(high)})` : "");
    return [
      createHtml("div", { class: "label", "data-about": system.about }, system.label),
      createHtml("div", { class: system.baseline ? "interval baseline" : "interval", "data-about": description },
        createSvg("svg", { role: "img", "aria-label": description }, createGridLines(x),
          createSvg("line", { x1: x(low), x2: x(high), y1: "50%", y2: "50%" }),
          createSvg("circle", { cx: x(system.value), cy: "50%", r: 4 })))];
  });
  const truncationNote =
    board.systems.length < board.allRows ? " The plots show only the best rows and the baselines." : "";
  return createHtml("div", {},
    createHtml("h3", {}, `${board.metric}, with 95% intervals`),
    createNote(`${board.direction} Baselines are grey.${truncationNote}`),
    createHtml("div", { class: "intervals" }, rows,
      createHtml("div", {}), createHtml("div", {}, createSvg("svg", { height: 22 }, createXLabels(x, 0)),
        createAxisTitle(board.metric, "x"))));
}

// Each system has a separate panel, so that no line occludes another and no legend is needed.
function renderCurvePlots(board) {
  const points = board.curves.flatMap((curve) => curve.points);
  const x = createScale(points.map(([k]) => k), { integerTicks: true });
  const y = createScale(points.map(([, value]) => value), { inverted: true });
  const createLines = ({ points }) => points.slice(1).map(([k, value], i) =>
    createSvg("line", { x1: x(points[i][0]), y1: y(points[i][1]), x2: x(k), y2: y(value) }));
  const createYAxis = () => y.ticks.map((tick) => [
    createSvg("line", { class: "grid", x2: "100%", y1: y(tick), y2: y(tick) }),
    createSvg("text", { class: "y", x: -8, y: y(tick), dy: 4, "text-anchor": "end" }, String(tick))]);
  const panels = board.curves.map((curve) => createHtml("figure", { class: "curve" },
    createHtml("figcaption", {}, curve.label),
    createAxisTitle(board.metric, "y"),
    createHtml("div", { class: "area" },
      createSvg("svg", { role: "img", "aria-label": `${board.metric} of ${curve.label} against k` },
      createYAxis(), createXLabels(x, "100%"),
      createSvg("g", { class: "others" }, board.curves.filter((other) => other !== curve).map(createLines)),
      createLines(curve),
      curve.points.map(([k, value]) =>
        createSvg("circle", { cx: x(k), cy: y(value), r: 4, "data-about": `k=${k}: ${formatNumber(value)}` })))),
    createAxisTitle("the option k", "x")));
  return createHtml("div", { class: "wide" },
    createHtml("h3", {}, `${board.metric} against k`),
    createNote(board.direction, panels.length > 1 ? " Each panel shows one system, with the others in grey." : ""),
    createHtml("div", { class: "curves" }, panels));
}
