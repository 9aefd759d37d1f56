// How a series looks: its colour, its marker and its name.

/** Paths from the marker's centre. They are 7 and the colours 6, so 42 series differ in one or the other. */
const markerShapes = [
  "m-3.8 0a3.8 3.8 0 1 0 7.6 0a3.8 3.8 0 1 0-7.6 0",
  "m-3.4-3.4h6.8v6.8h-6.8z",
  "m0-4.8l4.6 8h-9.2z",
  "m0-4.8l4.8 4.8l-4.8 4.8l-4.8-4.8z",
  "m0 4.8l4.6-8h-9.2z",
  "m-1.7-4.6h3.4v2.9h2.9v3.4h-2.9v2.9h-3.4v-2.9h-2.9v-3.4h2.9z",
  "m4.8 0l-8 4.6v-9.2z",
];

/** Baselines are grey, dashed and hollow, so that colour goes to what is being judged, if anything is. */
function assignLooks(call) {
  const hasOthers = call.series.some((series) => !series.isBaseline);
  for (const [isGrey, all] of groupBy(call.series, (series) => series.isBaseline && hasOthers)) {
    all.forEach((series, index) => {
      series.color = isGrey ? `var(--baseline-${index % 2})` : `var(--series-${index % 6})`;
      series.shape = markerShapes[index % markerShapes.length];
    });
  }
}

const inLookOf = (series, ...children) =>
  svg("g", { class: series.isBaseline ? "series baseline" : "series", color: series.color }, children);

const markersAt = (series, places) =>
  svg("path", { class: "markers", d: places.map((place) => `M${place}${series.shape}`).join("") });

const swatchOf = (series) =>
  svg("svg", { class: "swatch", viewBox: "-13 -6 26 12", "aria-hidden": "true" },
    inLookOf(series, svg("path", { class: "line", d: "M-12 0H12" }), markersAt(series, ["0 0"])));

const cautionTags = (series) => series.cautions.map((text) => html("span", { class: "tag caution" }, text));

const nameOf = (series) => [
  swatchOf(series), series.variant, series.origin && html("small", {}, series.origin), cautionTags(series),
];

