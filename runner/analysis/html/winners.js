// The chart of winners: a lane for each series that wins somewhere, filled over the sizes where it does.

/** For each series, the stretches of the axis that it wins. A size reaches halfway to its neighbours. */
function wonStretches(sizes, { x, box }) {
  const border = (index) => (x(sizes[index - 1].bytes) + x(sizes[index].bytes)) / 2;
  const stretches = [];
  sizes.forEach(({ winner }, index) => {
    const end = index + 1 < sizes.length ? border(index + 1) : box.right;
    const last = stretches.at(-1);
    if (last && last.series === winner?.series) Object.assign(last, { end, sizes: last.sizes + 1 });
    else stretches.push({ series: winner?.series, start: last?.end ?? box.left, end, sizes: 1 });
  });
  return groupBy(stretches.filter((stretch) => stretch.series), (stretch) => stretch.series);
}

const sizesIn = (stretches) => stretches.reduce((sum, stretch) => sum + stretch.sizes, 0);

/** The series that win least share the last lane, if there are too many. */
function lanesOf(bySeries, most) {
  const ranked = [...bySeries.keys()].sort((one, other) => sizesIn(bySeries.get(other)) - sizesIn(bySeries.get(one)));
  const others = ranked.length > most ? ranked.slice(most - 1) : [];
  const own = new Set(ranked.slice(0, ranked.length - others.length));
  const lanes = [...bySeries].filter(([series]) => own.has(series)).map(([series, stretches]) => {
    const remarks = [...series.cautions, series.origin].filter(Boolean).join(", ");
    return { series, stretches, color: series.color, name: series.variant + (remarks && ` (${remarks})`) };
  });
  const stretches = others.flatMap((series) => bySeries.get(series));
  return lanes.concat(others.length > 0 ? { stretches, color: "var(--quiet)", name: counted(others.length, "other") } : []);
}

function drawWinners(call, sizes) {
  const hasWinner = sizes.some((size) => size.winner);
  const figure = emptyFigure("#winners", !hasWinner && "No case has a time.");
  if (!hasWinner) return undefined;

  const frame = frameIn(figure, sizes, call.unit);
  const { left, right, top, bottom } = frame.box;
  const lanes = lanesOf(wonStretches(withHoles(call, sizes), frame), 6);
  const pitch = Math.min((bottom - top) / lanes.length, 64);
  const thickness = Math.min(pitch - 23, 22);
  const bar = (kind, start, end, y) =>
    svg("rect", { class: kind, x: start, y, width: Math.max(end - start - 1, 0.5), height: thickness, rx: 3 });
  lanes.forEach(({ series, stretches, color, name }, index) => {
    const y = (top + bottom - pitch * lanes.length) / 2 + pitch * index + (pitch - thickness + 16) / 2;
    const onePerPixel = new Map(stretches.map((stretch) => [Math.round(stretch.start), stretch]));
    const lane = svg("g", { class: "series", color },
      svg("text", { class: "name", x: left, y: y - 5 }, shortened(name, Math.floor((right - left) / 7))),
      svg("text", { x: left - 8, y: y + thickness / 2, dy: "0.35em", "text-anchor": "end" }, counted(sizesIn(stretches), "size")),
      bar("track", left, right, y),
      [...onePerPixel.values()].map(({ start, end }) => bar("bar", start, end, y)));
    frame.plot.append(Object.assign(lane, { series }));
  });
  return frame;
}

