// The sizes that a series could have had. Its line has a gap at each of those that it lacks.
//
// A case that was declined or filtered out leaves no row, so these sizes are inferred: from the other cases of the run,
// from the steps of its sweep, and from the other files.

const ascending = (numbers) => distinct(numbers).filter((number) => number > 0).sort((one, other) => one - other);

/** The two kinds of sweep: --stepfactor and --stepbytes. */
const progressions = [
  { step: (low, high) => Math.log(high / low), move: (size, step) => size * Math.exp(step), isGeometric: true },
  { step: (low, high) => high - low, move: (size, step) => size + step },
];

/**
 * The first and the last size of each hole in a sweep, or nothing if the sizes are no sweep. They are one if each step is
 * a multiple of the least, and most are the least. Where something was skipped, any multiples of a factor will do.
 */
function holesInSweep(sizes, hasSkips) {
  if (sizes.length < 3) return undefined;
  for (const { step, move, isGeometric } of progressions) {
    const steps = sizes.slice(1).map((size, index) => step(sizes[index], size));
    const least = steps.reduce((one, other) => Math.min(one, other));
    if (steps.some((one) => Math.abs(one / least - Math.round(one / least)) > 1e-6)) continue;
    const long = [...steps.keys()].filter((index) => steps[index] > 1.5 * least);
    if (2 * long.length >= steps.length && !(hasSkips && isGeometric)) continue;
    return long.flatMap((index) => [move(sizes[index], least), move(sizes[index + 1], -least)].map(Math.round));
  }
  return undefined;
}

/** Another file's sizes count unless this run is a whole sweep of its own, which may well be a coarser one. */
function expectedSizes(call, run, hasSkips) {
  const bytesOf = (points) => points.map((point) => point.bytes);
  // A traffic matrix sets its own size.
  const own = ascending(bytesOf(run.points.filter((point) =>
    point.call === call.name || (point.call.startsWith(`${call.facets[0]}/`) && !point.call.includes("/matrix:")))));
  const holes = holesInSweep(own, hasSkips);
  return ascending([...own, ...(holes ?? []), ...(holes && !hasSkips ? [] : bytesOf(call.sizes))]);
}

/** Maps each size that the series could have had to the next one. Series of one run share the map. */
function nextSizesOf(call, series) {
  if (series.nextSizes) return series.nextSizes;
  const { run } = series.points[0];
  const hasSkips = run.skipped.some(([algorithms]) => algorithms.includes(series.variant.split("/")[0]));
  const key = `${run.index}/${hasSkips}`;
  call.nextSizes ??= new Map();
  if (!call.nextSizes.has(key)) {
    call.nextSizes.set(key, new Map(expectedSizes(call, run, hasSkips).map((size, index, all) => [size, all[index + 1]])));
  }
  series.nextSizes = call.nextSizes.get(key);
  return series.nextSizes;
}

const sizeAfter = (call, point) => nextSizesOf(call, point.series).get(point.bytes);

/** The call's sizes, with one that has no winner for each expected size that no series has. */
function withHoles(call, sizes) {
  return sizes.flatMap((size, index) => {
    const end = sizes[index + 1]?.bytes;
    const next = nextSizesOf(call, (size.winner ?? size.points[0]).series);
    const holes = [];
    for (let bytes = next.get(size.bytes); bytes < end; bytes = next.get(bytes)) holes.push({ bytes });
    return [size, ...holes];
  });
}
