// Draws the page, and again when the call, the width or the theme changes.

function followTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const { classList } = document.documentElement;
  const follow = () => classList.toggle("dark", system.matches);
  follow();
  system.addEventListener("change", follow);
  find("#theme").addEventListener("click", () => classList.toggle("dark"));
}

function drawFigures(call) {
  hideValues();
  const sizes = call.sizes.filter((size) => size.bytes > 0);
  const frames = [...measures.map((measure) => drawChart(measure, call, sizes)), drawWinners(call, sizes)];
  followPointer(frames.filter(Boolean), sizes, call.unit);
}

function start() {
  followTheme();
  const runs = readRuns(JSON.parse(find("#data").textContent));
  const calls = callsOf(runs);
  const points = runs.flatMap((run) => run.points);
  const failed = points.filter((point) => point.error);
  drawHeading(runs, points.length);
  drawCallTable(calls);
  drawFailures(failed, runs.length > 1);
  drawRuns(runs);

  let call;
  let width;
  const redraw = () => {
    drawSizeTable(call);
    width = find("#charts").clientWidth;
    drawFigures(call);
  };
  const open = () => {
    call = calls.find((one) => linkTo(one) === location.hash) ?? calls[0];
    assignLooks(call);
    drawNotices(runs, call, failed.length);
    drawPicker(calls, call);
    drawLegend(call, redraw);
    redraw();
  };
  open();
  addEventListener("hashchange", open);
  addEventListener("resize", () => find("#charts").clientWidth === width || redraw());
}

start();
