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

/** A point without a figure, such as a failed one, breaks the line. Dense points get markers only now and then. */
function lineOf(series, measure, x, y) {
  const markerGap = 12;
  let path = "";
  let isJoined = false;
  let lastMarker = -Infinity;
  const markers = [];
  for (const point of series.points) {
    const value = point.bytes > 0 && measure.of(point);
    if (value) {
      const place = `${x(point.bytes).toFixed(1)} ${y(value).toFixed(1)}`;
      path += `${isJoined ? "L" : "M"}${place}`;
      if (x(point.bytes) - lastMarker >= markerGap) {
        markers.push(place);
        lastMarker = x(point.bytes);
      }
    }
    isJoined = Boolean(value);
  }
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

  const frame = frameIn(figure, sizes);
  const { left, right, top, bottom } = frame.box;
  const values = drawn.flatMap((series) => series.points.filter(isDrawn).map(measure.of));
  const y = logScale(...extentOf(values.concat(measure.parity ?? []), 0.07), bottom, top);
  filled(frame.plot, {}, [
    valueTicks(y, 7).map((tick) => [
      svg("path", { class: "grid", d: `M${left} ${y(tick)}H${right}` }),
      svg("text", { class: "value", x: left - 8, y: y(tick), dy: "0.35em", "text-anchor": "end" }, measure.tick(tick)),
    ]),
    measure.parity && svg("path", { class: "parity", d: `M${left} ${y(measure.parity)}H${right}` }),
    drawn.toReversed().map((series) => lineOf(series, measure, frame.x, y)),
    failureMarks(sizes, frame),
  ]);
  return { ...frame, y, measure };
}

