// The tables under the charts: the sizes of one call, all calls, and the failures.

const cellOf = (text, kind) => html("td", { class: kind }, text);
const headOf = (text, kind) => html("th", { class: kind, scope: "col" }, text);
const tableOf = (heads, rows) =>
  html("div", { class: "scroll" }, html("table", {}, html("thead", {}, html("tr", {}, heads)), html("tbody", {}, rows)));
const linkTo = (call) => `#${encodeURIComponent(call.name).replaceAll("%2F", "/").replaceAll("%3A", ":")}`;

function timeCell(point) {
  if (!point) return cellOf("–", "quiet");
  if (point.error) return html("td", { class: "failed", title: point.error }, "FAILED");
  if (!point.seconds) return cellOf("validated", "quiet");
  const title = `${counted(point.repetitions, "repetition")}, st. dev. ${spreadText(point)}; ${point.label}`;
  return html("td", { class: point.lag === 0 && "best", title }, timeText(point.seconds));
}

function drawSizeTable(call) {
  const shown = call.series.filter((series) => series.shown);
  const heads = () => [
    headOf("Size"), headOf("Winner", "left"), headOf("Bus bandwidth"), headOf("Speed-up"),
    shown.map((series) => headOf([swatchOf(series), series.variant, cautionTags(series), html("small", {}, series.origin)])),
  ];
  const row = ({ bytes, winner }) => html("tr", {},
    cellOf(call.unit.text(bytes)), cellOf(winner ? nameOf(winner.series) : "–", "left"), cellOf(bandwidthText(winner?.bandwidth)),
    html("td", { title: winner?.baseline && `over ${winner.baseline.variant}` }, ratioText(winner?.speedUp)),
    shown.map((series) => timeCell(series.at.get(bytes))));
  refill(find("#sizes > div"), paged(call.sizes, 40, (sizes) => tableOf(heads(), sizes.map(row))));
}

function rangeText(values, show) {
  if (values.length === 0) return "–";
  const ends = [Math.min, Math.max].map((pick) => show(values.reduce((one, other) => pick(one, other))));
  return distinct(ends).join(" to ");
}

function callRow(call) {
  assignLooks(call);
  const champion = call.series.reduce((best, series) => (series.wins > best.wins ? series : best));
  const contenders = call.sizes.map((size) => fastestOf(size.points.filter((point) => !point.isBaseline)));
  const failures = call.points.filter((point) => point.error).length;
  return html("tr", {},
    cellOf(html("a", { href: linkTo(call), onclick: () => scrollTo(0, 0) }, call.name), "left"),
    cellOf(rangeText(call.sizes.map((size) => size.bytes), call.unit.text)),
    cellOf(champion.wins > 0 ? nameOf(champion) : "–", "left"),
    cellOf(rangeText(contenders.flatMap((point) => point?.speedUp ?? []), ratioText)),
    cellOf(String(failures), failures > 0 ? "failed" : "quiet"));
}

function drawCallTable(calls) {
  const heads = () =>
    [headOf("Call", "left"), headOf("Sizes"), headOf("Wins most sizes", "left"), headOf("Best speed-up at each size"), headOf("Failed")];
  find("#calls").hidden = calls.length < 2;
  refill(find("#calls > div"), paged(calls, 20, (page) => tableOf(heads(), page.map(callRow))));
}

function drawFailures(failed, namesFile) {
  const entry = (point) => html("div", { class: "failure" },
    html("b", { class: "failed" }, point.name), namesFile && html("small", {}, point.run.name), html("pre", {}, point.error));
  refill(find("#failures > div"),
    failed.length > 0 ? paged(failed, 10, (points) => points.map(entry)) : html("p", { class: "quiet" }, "No case failed."));
}

