// The filter, the selection and the keys. The address keeps them, so a view can be shared.

const byId = (id) => document.getElementById(id);
const chips = [...document.querySelectorAll(".chip")];
const state = { only: new Set(), entry: null, opener: null, matching: [] };
const addressOf = (entry) => `${entry.name}@${entry.cell}`;

/** What a filter looks in, but for kernels. Spaces around the axes let them be matched whole. */
function wordsOf(entry) {
  const { failure } = entry;
  return (entry.words ??= [
    entry.name, entry.cell, data.axes[entry.axes], `status=${entry.status}`, entry.reason,
    entry.change?.turn, texts[failure?.headline], texts[failure?.facts], ...entry.warnings, "",
  ].join(" ").toLowerCase());
}

function kernelsOf(entry) {
  return (entry.kernels ??= entry.images
    .flatMap((image) => [image.binary, ...image.kernels.map(kernelName)]).join(" ").toLowerCase());
}

/** Every word must be found, and none that starts with a minus. AXIS=VALUE must be found whole. */
function currentFilter() {
  const terms = byId("query").value.toLowerCase().split(/\s+/).filter((w) => w && w !== "-")
    .map((word) => ({ wanted: word[0] !== "-", word: word.replace(/^-/, "") }));
  const axes = data.axes.map((words) => ` ${words.toLowerCase()} `);
  for (const term of terms)
    if (axes.some((words) => words.includes(` ${term.word} `))) term.word = ` ${term.word} `;
  const holds = (...places) =>
    terms.every(({ word, wanted }) => places.some((text) => text.includes(word)) === wanted);
  const statuses = [...state.only].filter((name) => name !== "changed");
  const matches = entries.map((entry) =>
    (!statuses.length || statuses.includes(entry.status)) &&
    (!state.only.has("changed") || Boolean(entry.change || entry.growths.length)) &&
    (!terms.length || holds(wordsOf(entry), kernelsOf(entry))));
  return {
    matches,
    matching: entries.filter((entry) => matches[entry.id]),
    admits: (title) => !statuses.length && holds(title.toLowerCase()),
    kernelMatches: (entry, name) => !terms.length || holds(wordsOf(entry), name.toLowerCase()),
  };
}

function render() {
  const filter = currentFilter();
  const sections = SECTIONS.map((draw) => draw(filter)).filter(Boolean);
  const [shown, all] = [filter.matching.length, entries.length].map(numbers.format);
  if (entries.length && !filter.matching.length)
    sections.unshift(make("p.quiet", {}, "No result matches the filter. Esc clears it."));
  state.matching = filter.matching;
  byId("sections").replaceChildren(...sections);
  const part = shown === all ? "" : `${shown} of `;
  byId("shown").textContent = `${part}${all} result${all === "1" ? "" : "s"}`;
  for (const chip of chips) chip.setAttribute("aria-pressed", state.only.has(chip.dataset.only));
  select(state.entry);
}

const squareOf = (entry) => entry && document.querySelector(`.square[data-entry="${entry.id}"]`);

/** Shows an entry in the panel, or closes the panel for null. */
function select(entry) {
  const panel = byId("details");
  if (entry && (entry !== state.entry || panel.hidden)) {
    panel.replaceChildren(detailsOf(entry, close));
    panel.scrollTop = 0;
  }
  panel.hidden = !entry;
  state.entry = entry;
  document.querySelector("[aria-current]")?.removeAttribute("aria-current");
  squareOf(entry)?.setAttribute("aria-current", true);
  remember();
}

function remember() {
  const fields = [
    ["filter", byId("query").value],
    ["only", [...state.only].join()],
    ["show", state.entry && addressOf(state.entry)],
  ];
  const address = new URLSearchParams(fields.filter(([, value]) => value)).toString();
  if (address !== location.hash.slice(1)) history.replaceState(null, "", `#${address}`);
}

function close() {
  const back = state.opener?.isConnected ? state.opener : squareOf(state.entry);
  select(null);
  back?.focus();
}

function restore() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const only = fields.get("only")?.split(",") ?? [];
  byId("query").value = fields.get("filter") ?? "";
  state.only = new Set(only.filter((name) => chips.some((chip) => chip.dataset.only === name)));
  state.entry = entries.find((entry) => addressOf(entry) === fields.get("show")) ?? null;
  byId("details").hidden = true;
  render();
}

function stepToFailure(forward) {
  const bad = state.matching.filter((entry) => entry.bad);
  if (!forward) bad.reverse();
  const beyond = (entry) => (forward ? entry.id > state.entry.id : entry.id < state.entry.id);
  const next = (state.entry && bad.find(beyond)) ?? bad[0];
  if (!next) return;
  state.opener = null;
  select(next);
  (squareOf(next) ?? byId("details")).focus();
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-entry], [data-only]");
  if (!button) return;
  const { entry, only } = button.dataset;
  if (only) {
    if (!state.only.delete(only)) state.only.add(only);
    return render();
  }
  // The focus stays in a grid for the arrow keys, until its square is chosen again.
  const enter = !button.matches(".square") || entries[entry] === state.entry;
  state.opener = button.matches(".square") ? null : button;
  select(entries[entry]);
  // On a narrow page the panel may have covered it.
  button.scrollIntoView({ block: "nearest" });
  if (enter) byId("details").focus();
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (key === "Escape" && state.entry && target !== byId("query")) close();
  else if (key === "Escape") {
    byId("query").value = "";
    state.only.clear();
    render();
  } else if (target === byId("query")) return;
  else if (key === "/") byId("query").select();
  else if (key === "n" || key === "p") stepToFailure(key === "n");
  else return;
  event.preventDefault();
});

byId("query").addEventListener("input", render);
byId("filters").addEventListener("submit", (event) => {
  event.preventDefault();
  document.querySelector(".square")?.focus();
});
addEventListener("hashchange", restore);
// The filters wrap, and the panel has to stay below them.
new ResizeObserver(([{ target }]) =>
  document.documentElement.style.setProperty("--bar", `${target.offsetHeight}px`),
).observe(byId("filters"));
restore();
byId("plain").remove();
for (const part of document.querySelectorAll("#filters, #notices, #keys")) part.hidden = false;
