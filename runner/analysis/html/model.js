// The runs, arranged for drawing. A point is one case of one run. A call holds the points that are rivals at each size,
// and a series those of a call that differ only in size.

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

const distinct = (items) => [...new Set(items)];
const fastestOf = (points) =>
  points.reduce((best, point) => (point.seconds && !(best?.seconds <= point.seconds) ? point : best), undefined);

/** The shortest names that tell the files apart. */
function shortNames(paths) {
  const bases = paths.map((path) => path.replace(/^.*\//s, "").replace(/(?<=.)\.json$/, ""));
  for (const names of [bases, paths]) if (distinct(names).length === names.length) return names;
  return bases.map((base, index) => `${base} (${index + 1})`);
}

function readRuns(data) {
  const names = shortNames(data.map((run) => run.path));
  return data.map(({ cases, ...rest }, index) => {
    const run = { ...rest, index, name: names[index], context: new Map(rest.context) };
    run.fact = (key) => run.context.get(key) ?? "";
    run.sharesGpu = run.fact("device") === "cuda" && Number(run.fact("ranks_per_device")) > 1;
    run.conditions = JSON.stringify(["device_name", "sharing", "timing"].map(run.fact));
    run.points = cases.map(
      ([name, call, variant, group, bytes, tokens, isBaseline, label, error, seconds, variation, repetitions, bandwidth]) =>
        ({ run, name, call, variant, group, bytes, tokens, isBaseline, label, error, seconds, variation, repetitions, bandwidth }));
    return run;
  });
}

/** What qualifies a point's figures. */
const cautionsOf = (point) =>
  point.label.split("; ").flatMap((part) => part.match(/^(emulated$|lossy\b|weakly checked$)/)?.[0] ?? []);

/** A baseline counts only for points that were measured under the same conditions, and in the same group. */
function sizeOf(points) {
  for (const rivals of groupBy(points, (point) => point.run.conditions + point.group).values()) {
    const baseline = fastestOf(rivals.filter((point) => point.isBaseline));
    for (const point of rivals) {
      if (baseline && point.seconds) Object.assign(point, { baseline, speedUp: baseline.seconds / point.seconds });
    }
  }
  const winner = fastestOf(points);
  for (const point of points) point.lag = point.seconds && Math.log(point.seconds / winner.seconds);
  return { bytes: points[0].bytes, points, winner, failed: points.some((point) => point.error) };
}

function seriesOf(points, namesFile, mixesConditions) {
  const { run, variant, group, isBaseline } = points[0];
  const timed = points.filter((point) => point.seconds);
  const series = {
    variant, isBaseline, points,
    origin: [namesFile && run.name, group && `group ${group}: ${run.fact(`group.${group}`)}`].filter(Boolean).join(", "),
    cautions: distinct([...points.flatMap(cautionsOf), ...(mixesConditions && run.sharesGpu ? ["shared GPU"] : [])]),
    wins: timed.filter((point) => point.lag === 0).length,
    lag: timed.length > 0 ? timed.reduce((sum, point) => sum + point.lag, 0) / timed.length : Number.MAX_VALUE,
    at: new Map(points.map((point) => [point.bytes, point])),
  };
  for (const point of points) point.series = series;
  return series;
}

/** Of many series, the best baselines and the best others start out shown. They come first, for the best colours. */
function withBestShown(series) {
  const most = 10;
  const ranked = series.toSorted((one, other) => other.wins - one.wins || one.lag - other.lag);
  const baselines = ranked.filter((one) => one.isBaseline).slice(0, 3);
  const best = new Set(distinct([...baselines, ...ranked]).slice(0, most));
  for (const one of series) one.shown = best.has(one);
  const first = series.filter((one) => one.shown).sort((one, other) => one.isBaseline - other.isBaseline);
  return [...first, ...ranked.filter((one) => !one.shown)];
}

/** What a call's sizes are counted in: tokens if all are whole rows, and otherwise bytes. */
function unitOf(points) {
  const sized = points.filter((point) => point.bytes > 0);
  if (sized.length === 0 || sized.some((point) => point.tokens === 0)) return { bytes: 1, text: sizeText };
  const rowBytes = sized[0].bytes / sized[0].tokens;
  return { bytes: rowBytes, text: (bytes) => counted(bytes / rowBytes, "token") };
}

function callOf(name, points) {
  const bySeries = groupBy(points, (point) => `${point.run.index}/${point.group}/${point.variant}`);
  const sizes = [...groupBy(points, (point) => point.bytes).values()].map(sizeOf);
  const mixesConditions = points.some((point) => point.run.conditions !== points[0].run.conditions);
  const byVariant = groupBy(points, (point) => point.variant);
  const inSeveralFiles = new Map([...byVariant].map(([variant, all]) => [variant, all.some((one) => one.run !== all[0].run)]));
  const bySize = (one, other) => one.bytes - other.bytes;
  const series = [...bySeries.values()].map((all) =>
    seriesOf(all.sort(bySize), mixesConditions || inSeveralFiles.get(all[0].variant), mixesConditions));
  const [collective, type, op, placement, ranks, ...others] = name.split("/");
  const isGraph = others.at(-1) === "graph";
  const facets = [collective, type, op, { in: "in place", out: "out of place" }[placement] ?? placement,
    ranks.replace("ranks:", ""), isGraph ? "graph" : "direct", others.slice(0, isGraph ? -1 : undefined).join(" ") || "default"];
  return {
    name, facets: facets.map(String), points, sizes: sizes.sort(bySize), series: withBestShown(series), mixesConditions,
    unit: unitOf(points),
  };
}

const facetNames = ["Collective", "Type", "Op", "Placement", "Ranks", "Launch", "Settings"];

const callsOf = (runs) =>
  [...groupBy(runs.flatMap((run) => run.points), (point) => point.call)].map(([name, points]) => callOf(name, points));

