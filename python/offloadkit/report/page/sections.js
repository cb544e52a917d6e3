// The sections of the page. Each is drawn anew for a filter, and is null if nothing in it matches.

function section(id, title, count, content) {
  const tally = count && make("span.quiet", {}, ` ${numbers.format(count)}`);
  return make("section", { id }, make("h2", {}, title, tally), content);
}

/** Links to entries. What only the baseline has is a title without one. */
function places(members, step) {
  const place = (member) => (member.cell ? link(member) : make("code", {}, member.title));
  return paged(members, step, (some) => make("p.places", {}, some.map(place)), "result");
}

function matrixSection({ matches }) {
  const grids = data.grids.map((grid) => gridView(grid, matches)).filter(Boolean);
  return grids.length ? section("matrix", "Matrix", 0, make("div.grids", {}, grids)) : null;
}

function groupView({ group, members }, open) {
  const example = members.find((entry) => entry.id === group.example) ?? members[0];
  const body = () => make("div.body", {},
    places(members, 12),
    texts[group.facts] && make("pre.facts", {}, texts[group.facts]),
    group.status !== "warning" && [
      listing(`Failed command of ${example.title}`, example.command),
      listing(`Log of ${example.title}`, example.log),
    ]);
  const ontoggle = () => view.children.length === 1 && view.append(body());
  const view = make("details.group", open ? { open } : { ontoggle },
    make("summary", {},
      make(`span.${group.status}`, {}, sign(group.status), ` ${group.label}`),
      make("span.headline", {}, texts[group.headline]),
      make("span.quiet", {}, [group.signature, `×${numbers.format(members.length)}`].join(" "))),
    open && body());
  return view;
}

function failuresSection({ matches }) {
  const found = data.groups.flatMap((group) => {
    const members = group.entries.filter((id) => matches[id]).map((id) => entries[id]);
    return members.length ? { group, members } : [];
  });
  const view = (each, place) => groupView(each, place < 3 && each.group.status === "failed");
  const list = paged(found, 25, (some) => make("div", {}, some.map(view)), "failure");
  return found.length ? section("failures", "Failures", found.length, list) : null;
}

const TURN_LOOKS = {
  "newly failing": ["failed", data.signs.failed],
  "failing differently": ["failed", data.signs.failed],
  fixed: ["passed", data.signs.passed],
  "no longer run": ["unsupported", data.signs.unsupported],
  grew: ["warning", "↑"],
};

/** A line for each distinct change, with all the places that have it. */
function changesSection({ matches, admits, kernelMatches }) {
  if (!data.changes) return null;
  const { verdicts, growths } = data.changes;
  const title = "Since the baseline";
  if (!verdicts.length && !growths.length)
    return section("changes", title, 0, make("p.quiet", {}, "No verdict changed; nothing grew."));
  const lines = new Map();
  const add = (turn, what, member) => {
    const key = `${turn} ${what}`;
    if (!lines.has(key)) lines.set(key, { turn, what, members: [] });
    lines.get(key).members.push(member);
  };
  for (const change of verdicts)
    if (change.entry === null ? admits(change.title) : matches[change.entry])
      add(change.turn, texts[change.what], entries[change.entry] ?? change);
  for (const { entry, subject, amounts } of growths)
    if (matches[entry] && kernelMatches(entries[entry], subject))
      add("grew", `${subject}: ${amounts}`, entries[entry]);
  const line = ({ turn, what, members }) => {
    const [tone, mark] = TURN_LOOKS[turn];
    return make("li", {},
      make(`span.${tone}`, {}, make("b", { "aria-hidden": true }, mark), ` ${turn}`),
      make("code", {}, what),
      places(members, 6));
  };
  const list = paged([...lines.values()], 15, (some) => make("ul", {}, some.map(line)), "change");
  return lines.size ? section("changes", title, lines.size, list) : null;
}

function imagesSection({ matching }) {
  const rows = imageRows(matching);
  if (!rows.length) return null;
  return section("images", "Images", rows.length, imageTable(rows, [cellColumn]));
}

function kernelsSection({ matching, kernelMatches }) {
  const rows = kernelRows(matching).filter((r) => kernelMatches(r.entry, kernelName(r.kernel)));
  if (!rows.length) return null;
  return section("kernels", "Kernels", rows.length, kernelTable(rows, [cellColumn]));
}

const SECTIONS = [matrixSection, failuresSection, changesSection, imagesSection, kernelsSection];
