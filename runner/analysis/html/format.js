// Figures as text.

const digits = (value, count) => String(Number(value.toPrecision(count)));
const threeDigits = (value) => (value >= 99.95 ? value.toFixed(0) : value.toPrecision(3));
const counted = (count, noun) => `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
const shortened = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

/** Exact: in the largest unit that divides it. */
function sizeText(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  let unit = 0;
  for (; bytes > 0 && bytes % 1024 === 0; bytes /= 1024) unit += 1;
  return `${bytes} ${units[unit]}`;
}

function inUnits(value, units, show) {
  const [name, size] = units.find(([, least]) => value >= least * 0.9995) ?? units.at(-1);
  return `${show(value / size)} ${name}`;
}

const timeUnits = [["s", 1], ["ms", 1e-3], ["µs", 1e-6], ["ns", 1e-9]];
const bandwidthUnits = [["TB/s", 1e3], ["GB/s", 1], ["MB/s", 1e-3], ["kB/s", 1e-6]];
const timeText = (seconds) => inUnits(seconds, timeUnits, threeDigits);
const timeTick = (seconds) => inUnits(seconds, timeUnits, (value) => digits(value, 4));
const bandwidthText = (gigabytes) => (gigabytes ? `${threeDigits(gigabytes)} GB/s` : "–");
const bandwidthTick = (gigabytes) => inUnits(gigabytes, bandwidthUnits, (value) => digits(value, 4));
const ratioText = (ratio) => (ratio ? `${ratio < 0.1 ? ratio.toPrecision(2) : ratio.toFixed(2)}×` : "–");
const ratioTick = (ratio) => `${digits(ratio, 4)}×`;
const spreadText = (point) => (point.repetitions > 1 ? `±${(100 * point.variation).toFixed(1)}%` : "–");

