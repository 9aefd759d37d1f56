// Choosing a call by its collective, type, op and so on. The choice lives in the address, so it can be linked to.

/** The call with this value that is otherwise most like `current`. Earlier facets weigh more. */
function nearestCall(calls, current, facet, value) {
  const likeness = (call) => call.facets.reduce((sum, one, index) => 2 * sum + (one === current.facets[index]), 0);
  return calls.filter((call) => call.facets[facet] === value)
    .reduce((best, call) => (likeness(call) > likeness(best) ? call : best));
}

function facetControl(name, values, chosen, choose) {
  if (values.length === 1) return html("b", {}, chosen);
  if (values.length <= 4) {
    return html("div", { class: "segments", role: "group", "aria-label": name }, values.map((value, index) =>
      html("button", { id: `${name}-${index}`, "aria-pressed": String(value === chosen), onclick: () => choose(value) }, value)));
  }
  // A list of thousands is slow to build and of no use. It moves along with the choice, and the table has every call.
  const first = Math.max(values.indexOf(chosen) - 100, 0);
  return html("select", { id: name, "aria-label": name, onchange: (event) => choose(event.target.value) },
    values.slice(first, first + 201).map((value) => html("option", { value, selected: value === chosen && "" }, value)));
}

function drawPicker(calls, current) {
  const focused = document.activeElement?.id;
  const sameCollective = calls.filter((call) => call.facets[0] === current.facets[0]);
  refill(find("#picker"), facetNames.map((name, facet) => {
    const values = distinct((facet === 0 ? calls : sameCollective).map((call) => call.facets[facet]));
    if (name === "Ranks") values.sort((one, other) => one - other);
    if (name === "Settings" && values.join() === "default") return undefined;
    const choose = (value) => location.assign(linkTo(nearestCall(calls, current, facet, value)));
    return html("div", { class: "facet" }, html("span", {}, name), facetControl(name, values, current.facets[facet], choose));
  }));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

