// Logarithmic axes, and the frame that all four charts share.

function logScale(low, high, start, end) {
  const scale = (value) => start + ((end - start) * Math.log(value / low)) / Math.log(high / low);
  return Object.assign(scale, { low, high });
}

function extentOf(values, margin) {
  const low = values.reduce((least, value) => Math.min(least, value));
  const high = values.reduce((most, value) => Math.max(most, value));
  const pad = high > low * 1.01 ? (high / low) ** margin : 1.5;
  return [low / pad, high * pad];
}

function multiplesWithin({ low, high }, step) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

/** Every power of `base` in the scale whose exponent is a multiple of the least stride that leaves at most `most`. */
function powersWithin({ low, high }, base, most, strides) {
  const exponents = { low: Math.log(low) / Math.log(base), high: Math.log(high) / Math.log(base) };
  const stride = strides.find((one) => multiplesWithin(exponents, one).length <= most) ?? strides.at(-1);
  return multiplesWithin(exponents, stride).map((exponent) => base ** exponent);
}

function valueTicks(scale, most) {
  const { low, high } = scale;
  if (high < low * 4) {
    const unit = 10 ** Math.floor(Math.log10((high - low) / most));
    return multiplesWithin(scale, [1, 2, 5, 10].map((one) => one * unit).find((step) => (high - low) / step <= most));
  }
  const decades = powersWithin({ low: low / 10, high }, 10, Infinity, [1]);
  for (const factors of [[1, 1.5, 2, 3, 5, 7], [1, 2, 5], [1, 3]]) {
    const ticks = decades.flatMap((decade) => factors.map((factor) => decade * factor));
    const within = ticks.filter((tick) => tick >= low && tick <= high);
    if (within.length <= most) return within;
  }
  return powersWithin(scale, 10, most, [1, 2, 3, 6, 12]);
}

/** The sizes themselves where they are few and far apart, and otherwise powers of two. */
function sizeTicks(scale, sizes, width, unit) {
  const room = unit.bytes > 1 ? 76 : 58;
  if (sizes.every((size, index) => index === 0 || scale(size) - scale(sizes[index - 1]) >= room * 1.2)) return sizes;
  const range = { low: scale.low / unit.bytes, high: scale.high / unit.bytes };
  const powers = powersWithin(range, 2, width / room - 1, [1, 2, 3, 4, 5, 10, 20]).filter((power) => power >= 1);
  return powers.length >= 2 ? powers.map((power) => power * unit.bytes) : [sizes[0], sizes.at(-1)];
}

/** An empty plot over the sizes, in ascending order and above 0, as wide as `figure`. */
function frameIn(figure, sizes, unit) {
  const width = figure.querySelector("figcaption").clientWidth;
  const height = width < 420 ? 230 : 264;
  const box = { left: 62, right: width - (unit.bytes > 1 ? 28 : 12), top: 12, bottom: height - 24 };
  const bytes = sizes.map((size) => size.bytes);
  const x = logScale(...extentOf(bytes, 0.035), box.left, box.right);
  const label = `${figure.querySelector("figcaption").textContent}. The arrow keys step through the sizes.`;
  const plot = svg("svg", { class: "plot", width, height, tabindex: 0, role: "application", "aria-label": label },
    sizeTicks(x, bytes, box.right - box.left, unit).map((size) => [
      svg("path", { class: "grid", d: `M${x(size)} ${box.top}V${box.bottom}` }),
      svg("text", { class: "size", x: x(size), y: height - 6, "text-anchor": "middle" }, unit.text(size)),
    ]),
    svg("path", { class: "axis", d: `M${box.left} ${box.bottom}H${box.right}` }));
  figure.append(plot);
  return { plot, box, x };
}

