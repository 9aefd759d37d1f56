// The values at one size, chosen by mouse, touch or arrow keys, and marked in all charts at once.

const tooltip = find("#tooltip");

function tooltipRow(point) {
  const cell = (text, kind) => html("td", { class: kind }, text);
  const figures = point.seconds
    ? [cell(timeText(point.seconds)), cell(spreadText(point), "quiet spread"), cell(bandwidthText(point.bandwidth)), cell(ratioText(point.speedUp))]
    : html("td", { colspan: 4, class: point.error ? "failed" : "quiet" }, point.error ? "FAILED" : "not timed");
  return html("tr", { class: point.lag === 0 && "best" }, html("td", { class: "left" }, nameOf(point.series)), figures);
}

function fillTooltip(size, unit) {
  const most = 14;
  const order = (point) => point.seconds ?? Number.MAX_VALUE;
  const points = size.points.filter((point) => point.series.shown || point.error || point === size.winner)
    .sort((one, other) => order(one) - order(other)).slice(0, most);
  const rest = size.points.length - points.length;
  refill(tooltip,
    html("table", {},
      html("tr", {}, html("th", { class: "left" }, unit.text(size.bytes)), html("th", {}, "time"),
        html("th", { class: "spread" }, "st. dev."), html("th", {}, "bus"), html("th", {}, "speed-up")),
      points.map(tooltipRow)),
    size.winner?.label && html("p", { class: "quiet" }, `Fastest: ${shortened(size.winner.label, 200)}`),
    rest > 0 && html("p", { class: "quiet" }, `${counted(rest, "more case")} at this size`));
}

/** Beside the crosshair, or on a narrow screen below the chart, where no finger covers it. */
function placeTooltip(frame, bytes) {
  Object.assign(tooltip.style, { left: 0, top: 0 });
  const plot = frame.plot.getBoundingClientRect();
  const anchor = plot.left + frame.x(bytes);
  const { offsetWidth: width } = tooltip;
  const screen = document.documentElement.clientWidth;
  const beside = [anchor + 16, anchor - 16 - width].find((left) => left >= 4 && left + width <= screen - 4);
  tooltip.style.left = `${scrollX + (beside ?? Math.max((screen - width) / 2, 0))}px`;
  tooltip.style.top = `${scrollY + (beside === undefined ? plot.bottom : plot.top + frame.box.top)}px`;
}

function markSize({ overlay, box, x, y, measure }, size) {
  const points = size.points.filter((point) => point.series.shown && measure?.of(point));
  refill(overlay, svg("path", { class: "crosshair", d: `M${x(size.bytes)} ${box.top}V${box.bottom}` }),
    points.map((point) => filled(inLookOf(point.series, markersAt(point.series, ["0 0"])),
      { transform: `translate(${x(size.bytes)} ${y(measure.of(point))}) scale(1.45)` }, [])));
}

function hideValues() {
  tooltip.hidden = true;
  for (const overlay of document.querySelectorAll(".overlay")) overlay.replaceChildren();
}

function followPointer(frames, sizes, unit) {
  let current = 0;
  const show = (frame, index) => {
    current = Math.min(Math.max(index, 0), sizes.length - 1);
    tooltip.hidden = false;
    fillTooltip(sizes[current], unit);
    placeTooltip(frame, sizes[current].bytes);
    for (const one of frames) markSize(one, sizes[current]);
  };
  for (const frame of frames) {
    frame.overlay = frame.plot.appendChild(svg("g", { class: "overlay", "pointer-events": "none" }));
    const places = sizes.map((size) => frame.x(size.bytes));
    const point = (event) => {
      const place = event.clientX - frame.plot.getBoundingClientRect().left;
      const distance = (index) => Math.abs(places[index] - place);
      show(frame, places.reduce((nearest, _, index) => (distance(index) < distance(nearest) ? index : nearest), 0));
    };
    const step = (event) => {
      const leap = Math.ceil(sizes.length / 10);
      const move = { ArrowLeft: -1, ArrowRight: 1, PageUp: -leap, PageDown: leap, Home: -Infinity, End: Infinity }[event.key];
      if (event.key === "Escape") hideValues();
      if (!move) return;
      event.preventDefault();
      show(frame, current + move);
    };
    filled(frame.plot, {
      onpointermove: point, onpointerdown: point, onkeydown: step, onfocus: () => show(frame, current),
      onpointerleave: (event) => event.pointerType === "mouse" && hideValues(),
      onblur: (event) => event.relatedTarget?.matches(".plot") || hideValues(),
    }, []);
  }
}

document.addEventListener("pointerdown", (event) => event.target.closest(".plot") || hideValues());

