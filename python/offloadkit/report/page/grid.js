// The matrix as a table of buttons. It is one stop for Tab, and the arrow keys move inside it.

const MOST_SQUARES = 1500;
const MOST_ROWS = 20;
const MOST_COLUMNS = 96;

function square(entry) {
  const changed = entry.change?.turn ?? (entry.growths.length ? "grew" : null);
  const warned = entry.warnings.length ? "a kernel cannot run" : null;
  const words = [entry.status, entry.failure?.kind, warned, changed].filter(Boolean).join(", ");
  const size = entry.images.reduce((sum, image) => sum + image.size, 0);
  const note = entry.failure?.kind ?? warned ?? (size ? bytes(size) : "");
  const title = `${entry.title}: ${words}`;
  return make(`button.square.${entry.kind}.${entry.status}${changed ? ".changed" : ""}`,
    { "data-entry": entry.id, tabindex: -1, title, "aria-label": title },
    sign(entry.status),
    entry.kind === "build" && [
      make("span", {}, ` ${entry.status}`),
      make(warned ? "small.warning" : "small", {}, note),
    ]);
}

/** A line for each level of the headings, in which equal neighbours are joined. */
function headings(columns) {
  return columns[0].map((_, level) => {
    const line = make("tr", {}, make("td"));
    let last = null;
    for (const column of columns) {
      const path = column.slice(0, level + 1).join("\n");
      if (path === last) line.lastChild.colSpan += 1;
      else line.append(make("th", { scope: "col" }, column[level]));
      last = path;
    }
    return line;
  });
}

function gridTable(grid, rows, columns) {
  const line = (row) => {
    const cells = new Map(columns.map((column) => [column, make("td")]));
    for (const [column, id] of row.squares) cells.get(column)?.append(square(entries[id]));
    return make("tr", {}, make("th", { scope: "row" }, row.title), [...cells.values()]);
  };
  const table = make("table.grid",
    { role: "grid", "aria-label": grid.title, onkeydown: moveInGrid },
    make("thead", {}, headings(columns.map((column) => grid.columns[column]))),
    make("tbody", {}, rows.map(line)));
  table.addEventListener("focusin", ({ target }) => {
    table.querySelector('[tabindex="0"]').tabIndex = -1;
    target.tabIndex = 0;
  });
  table.querySelector(".square")?.setAttribute("tabindex", 0);
  return make("div.scroll", {}, table);
}

/** Only rows and columns with a match are drawn. If not all fit, those with bad news come first. */
function gridView(grid, matches) {
  let rows = grid.rows
    .map(({ title, squares }) => ({ title, squares: squares.filter(([, id]) => matches[id]) }))
    .filter((row) => row.squares.length);
  if (!rows.length) return null;
  const all = rows.flatMap((row) => row.squares);
  const columnsOf = (squares) => [...new Set(squares.map(([at]) => at))].sort((a, b) => a - b);
  const isBad = ([, id]) => entries[id].bad;
  let columns = columnsOf(all);
  if (columns.length > MOST_COLUMNS)
    columns = [...new Set([...columnsOf(all.filter(isBad)), ...columns])];
  const width = Math.min(columns.length, MOST_COLUMNS);
  const step = Math.min(MOST_ROWS, Math.ceil(MOST_SQUARES / width));
  if (rows.length > step)
    rows = [...new Set([...rows.filter((row) => row.squares.some(isBad)), ...rows])];
  const draw = (across) => paged(rows, step, (down) => gridTable(grid, down, across), "row");
  return make("div.matrix", {}, make("h3", {}, grid.title),
    paged(columns, MOST_COLUMNS, draw, "column"));
}

function moveInGrid(event) {
  const { target, key } = event;
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const across = key === "ArrowLeft" || key === "ArrowRight" || key === "Home" || key === "End";
  if (!across && key !== "ArrowUp" && key !== "ArrowDown") return;
  event.preventDefault();
  const column = `td:nth-child(${target.parentElement.cellIndex + 1}) .square`;
  const line = [...(across ? target.closest("tr").querySelectorAll(".square")
    : target.closest("tbody").querySelectorAll(column))];
  const step = key === "ArrowLeft" || key === "ArrowUp" ? -1 : 1;
  const next = { Home: line[0], End: line.at(-1) }[key] ?? line[line.indexOf(target) + step];
  next?.focus();
  // An open panel follows the focus.
  if (next && state.entry) select(entries[next.dataset.entry]);
}
