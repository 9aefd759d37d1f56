// What the page says of the runs themselves: the heading, the notices, and the machines and versions.

const factNames = new Map([
  ["device_name", "Device"], ["sharing", "Ranks"], ["host_name", "Host"], ["date", "Date"], ["timing", "Timing"],
  ["collrun_version", "collrun"], ["cuda_runtime_version", "CUDA"], ["cuda_driver_version", "CUDA driver"],
  ["nccl_version", "NCCL"],
]);

function fewOf(texts, separator) {
  const all = distinct(texts.filter(Boolean));
  return all.slice(0, 3).join(separator) + (all.length > 3 ? ` and ${all.length - 3} more` : "");
}

function drawHeading(runs, cases) {
  const facts = (key) => fewOf(runs.map((run) => run.fact(key)), ", ");
  const versions = ["collrun_version", "cuda_runtime_version", "nccl_version"].map((key) => facts(key) && `${factNames.get(key)} ${facts(key)}`);
  const dates = fewOf(runs.map((run) => run.fact("date").slice(0, 10)), ", ");
  find("#machine").textContent = facts("device_name");
  find("#summary").textContent = [facts("sharing"), counted(cases, "case") + (runs.length > 1 ? ` in ${runs.length} files` : ""), ...versions, dates]
    .filter(Boolean).join(" · ");
  document.title = `collrun report: ${fewOf(runs.map((run) => run.name), ", ")}`;
}

function drawNotices(runs, call, failures) {
  const notice = (kind, lead, ...rest) => html("p", { class: `notice ${kind}` }, html("b", {}, `${lead} `), rest);
  const shared = runs.filter((run) => run.sharesGpu);
  const incomplete = runs.filter((run) => run.context.has("incomplete"));
  const has = (caution) => call.series.some((series) => series.cautions.includes(caution));
  const showFailures = (event) => {
    event.preventDefault();
    find("#failures").scrollIntoView();
  };
  refill(find("#notices"),
    failures > 0 && notice("failed", `${counted(failures, "case")} failed.`, "A cross in the charts marks the size. ",
      html("a", { href: "#failures", onclick: showFailures }, "See why")),
    incomplete.length > 0 && notice("failed", "Incomplete.",
      fewOf(incomplete.map((run) => `${run.name}: ${shortened(run.fact("incomplete"), 300)}`), " ")),
    shared.length > 0 && notice("", "Shared GPU.",
      `Ranks share a GPU${shared.length < runs.length ? ` in ${fewOf(shared.map((run) => run.name), ", ")}` : ""}, `,
      "so these figures say nothing about the links between GPUs."),
    call.mixesConditions && notice("", "Mixed conditions.",
      "These files differ in device, sharing or timing. A speed-up uses only baselines that match in all three."),
    has("emulated") && notice("", "Emulated.", "Algorithms with this tag ran without their hardware, and do not show its speed."),
    has("lossy") && notice("", "Lossy.", "Algorithms with this tag are held to their own error bound, and not to exact results."));
}

function runDetails(run, isOpen) {
  const keys = distinct([...factNames.keys(), ...run.context.keys()]).filter((key) => run.context.has(key));
  const fact = (key) => html("div", {}, html("dt", {}, factNames.get(key) ?? key), html("dd", {}, run.fact(key) || "–"));
  const remarks = [...run.notes, ...run.skipped.map(([algorithms, reason]) => [html("b", {}, "Skipped "), `${algorithms.join(", ")}: ${reason}.`])];
  const remark = (text) => html("p", { class: "remark" }, text);
  return html("details", { open: isOpen && "" },
    html("summary", {}, run.path, html("small", {}, counted(run.points.length, "case"))),
    paged(keys, 60, (page) => html("dl", {}, page.map(fact))), paged(remarks, 20, (page) => page.map(remark)));
}

const drawRuns = (runs) =>
  refill(find("#runs > div"), paged(runs, 10, (page) => page.map((run) => runDetails(run, run === page[0]))));

