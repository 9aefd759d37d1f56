// The three charts of a figure against size.

const measures = [
  {
    figure: "#latency", of: (point) => point.seconds, tick: timeTick,
    absence: () => "No case that is shown has a time.",
  },
  {
    figure: "#bandwidth", of: (point) => point.bandwidth, tick: bandwidthTick,
    absence: (call) => call.facets[4] === "1" ? "One rank has no bus bandwidth." : "No case that is shown has a bus bandwidth.",
  },
  {
    figure: "#speed-up", of: (point) => (point.isBaseline ? undefined : point.speedUp), tick: ratioTick, parity: 1,
    absence: (call) => call.series.some((series) => series.isBaseline)
      ? "No case that is shown has a baseline at its size."
      : "No baseline ran. To choose one, use collrun report --baseline.",
  },
];

function emptyFigure(selector, text) {
  const figure = find(selector);
  return refill(figure, figure.querySelector("figcaption"), text && html("p", { class: "nothing" }, text));
}

/** The series' points that have the figure, split wherever a size between two of them has none. */
function unbrokenStretches(call, series, measure) {
  const stretches = [[]];
  for (const point of series.points.filter((one) => one.bytes > 0)) {
    const last = stretches.at(-1).at(-1);
    if (last && (!measure.of(point) || sizeAfter(call, last) < point.bytes)) stretches.push([]);
    if (measure.of(point)) stretches.at(-1).push(point);
  }
  return stretches.filter((stretch) => stretch.length > 0);
}

/** Dense points get markers only now and then. A lone point has no line, and so always gets one. */
function lineOf(call, series, measure, x, y) {
  const markerGap = 12;
  const placeOf = (point) => `${x(point.bytes).toFixed(1)} ${y(measure.of(point)).toFixed(1)}`;
  const stretches = unbrokenStretches(call, series, measure);
  let lastMarker = -Infinity;
  const markers = [];
  for (const stretch of stretches) {
    for (const point of stretch) {
      if (stretch.length > 1 && x(point.bytes) - lastMarker < markerGap) continue;
      markers.push(placeOf(point));
      lastMarker = x(point.bytes);
    }
  }
  const path = stretches.map((stretch) => `M${stretch.map(placeOf).join("L")}`).join("");
  return Object.assign(inLookOf(series, svg("path", { class: "line", d: path }), markersAt(series, markers)), { series });
}

function failureMarks(sizes, { x, box }) {
  const places = distinct(sizes.filter((size) => size.failed).map((size) => Math.round(x(size.bytes))));
  const d = places.map((place) => `M${place - 3.5} ${box.top - 7}l7 7m0-7l-7 7`).join("");
  return d && svg("path", { class: "cross", d });
}

/** Returns the chart's frame, with `y` and `measure`, or nothing if it is empty. */
function drawChart(measure, call, sizes) {
  const isDrawn = (point) => point.bytes > 0 && measure.of(point);
  const drawn = call.series.filter((series) => series.shown && series.points.some(isDrawn));
  const figure = emptyFigure(measure.figure, drawn.length === 0 && measure.absence(call));
  if (drawn.length === 0) return undefined;

  const frame = frameIn(figure, sizes, call.unit);
  const { left, right, top, bottom } = frame.box;
  const values = drawn.flatMap((series) => series.points.filter(isDrawn).map(measure.of));
  const y = logScale(...extentOf(values.concat(measure.parity ?? []), 0.07), bottom, top);
  filled(frame.plot, {}, [
    valueTicks(y, 7).map((tick) => [
      svg("path", { class: "grid", d: `M${left} ${y(tick)}H${right}` }),
      svg("text", { class: "value", x: left - 8, y: y(tick), dy: "0.35em", "text-anchor": "end" }, measure.tick(tick)),
    ]),
    measure.parity && svg("path", { class: "parity", d: `M${left} ${y(measure.parity)}H${right}` }),
    drawn.toReversed().map((series) => lineOf(call, series, measure, frame.x, y)),
    failureMarks(sizes, frame),
  ]);
  return { ...frame, y, measure };
}

