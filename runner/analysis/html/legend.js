// The legend, whose entries switch their series on and off, and pick them out while pointed at.

function emphasize(series) {
  for (const group of document.querySelectorAll(".plot > .series")) {
    group.classList.toggle("faded", Boolean(series?.shown) && group.series !== series);
  }
}

function legendEntry(series, redraw) {
  const toggle = () => {
    series.shown = !series.shown;
    entry.setAttribute("aria-pressed", series.shown);
    redraw();
  };
  const entry = html("button", {
    "aria-pressed": String(series.shown), onclick: toggle,
    onpointerenter: (event) => event.pointerType === "mouse" && emphasize(series), onpointerleave: () => emphasize(),
  }, nameOf(series), series.isBaseline && html("span", { class: "tag" }, "baseline"));
  return entry;
}

function drawLegend(call, redraw) {
  const pageSize = 24;
  const entries = html("div");
  const list = (text) => {
    const matches = (series) => `${series.variant} ${series.origin}`.toLowerCase().includes(text.toLowerCase());
    refill(entries, paged(call.series.filter(matches), pageSize, (page) =>
      html("div", { class: "chips" }, page.map((series) => legendEntry(series, redraw)))));
  };
  list("");
  const placeholder = `Search ${call.series.length} algorithms`;
  refill(find("#legend"),
    call.series.length > pageSize &&
      html("input", { type: "search", placeholder, "aria-label": placeholder, oninput: (event) => list(event.target.value) }),
    entries);
}

