// Tables of images and kernels, and the panel that shows all that is known of one entry.

const kernelName = (kernel) => texts[kernel[0]];

function imageRows(some) {
  return some.flatMap((entry) => entry.images.map((image) => ({ entry, image })));
}

/** PTX and SPIR-V state no resources, so their kernels count only where no others do. */
function kernelRows(some) {
  return some.flatMap((entry) => {
    const rows = imageRows([entry]).flatMap(({ image }) =>
      image.kernels.map((kernel) => ({ entry, image, kernel })));
    const stated = rows.filter(({ kernel }) => kernel.some((n, at) => at > 0 && n !== null));
    return stated.length ? stated : rows;
  });
}

function grownBy({ entry, image, kernel }, resource, value, format) {
  const name = kernel ? kernelName(kernel) : null;
  const growth = entry.growths.find((g) =>
    g.kernel === name && g.resource === resource && g.after === value &&
    g.binary === image.binary && g.image === image.kind);
  return growth && make("span.grew", { title: growth.amounts }, `+${format(value - growth.before)}`);
}

const cellColumn = {
  title: "Cell",
  value: ({ entry }) => entry.cell,
  cell: ({ entry }) => link(entry),
};

function imageTable(rows, leading = []) {
  const largest = rows.reduce((most, { image }) => Math.max(most, image.size), 1);
  const bar = ({ image }) => {
    const element = make("span.bar");
    element.style.width = `${(100 * image.size) / largest}%`;
    return element;
  };
  const figure = (title, value, cell = (row) => numbers.format(value(row))) =>
    ({ title, value, cell, figure: true });
  const size = ({ image }) => image.size;
  const kernels = ({ image }) => image.kernels.length;
  return sortableTable([
    ...leading,
    { title: "Binary", value: ({ image }) => image.binary },
    { title: "Image", value: ({ image }) => image.kind },
    figure("Kernels", kernels, (row) => row.image.notChecked
      ? make("span", { title: row.image.notChecked }, "not checked")
      : numbers.format(kernels(row))),
    figure("Size", size, (row) => [grownBy(row, "size", size(row), bytes), bytes(size(row))]),
    ...leading.map(() => ({ title: "Relative size", value: size, cell: bar, wide: true })),
  ], rows);
}

function kernelTable(rows, leading = []) {
  const resources = data.resources.map((resource, position) => {
    const value = ({ kernel }) => kernel[position + 1];
    const cell = (row) => value(row) !== null && [
      grownBy(row, resource, value(row), numbers.format),
      make(value(row) ? "span" : "span.quiet", {}, numbers.format(value(row))),
    ];
    const title = resource[0].toUpperCase() + resource.slice(1).replace("_", " ");
    return { title, value, cell, figure: true };
  });
  const variesInACell = ({ value }) => rows.some((row, at) =>
    row.entry === rows[at - 1]?.entry && value(row) !== value(rows[at - 1]));
  const origins = [
    { title: "Binary", value: ({ image }) => image.binary },
    { title: "Image", value: ({ image }) => image.kind },
  ];
  return sortableTable([
    ...leading,
    ...origins.filter(variesInACell),
    { title: "Kernel", value: ({ kernel }) => kernelName(kernel), wide: true },
    ...resources.filter((column) => rows.some((row) => column.value(row) !== null)),
  ], rows);
}

function detailsOf(entry, close) {
  const { failure, change } = entry;
  const facts = [
    ["Status", [statusOf(entry), entry.reason && `: ${entry.reason}`]],
    ["Change", change && `${change.turn} (before: ${change.before})`],
    ["Axes", data.axes[entry.axes]],
    ["Project", entry.kind === "build" && entry.name],
    ["Time", entry.seconds && `${entry.seconds.toFixed(1)} s`],
    ["Compiler", texts[entry.compiler]],
    ["Read from", texts[entry.source]],
  ].filter(([, value]) => value);
  const [images, kernels] = [imageRows([entry]), kernelRows([entry])];
  return make("div", {},
    make("div.top", {},
      make("h2", {}, entry.title), make("button", { onclick: close, title: "Esc" }, "Close")),
    make("dl", {}, facts.flatMap(([name, value]) => [make("dt", {}, name), make("dd", {}, value)])),
    entry.status === "missing" &&
      make("p", {}, "The matrix has this cell, but no result answers for it. Look at its job."),
    failure && make("h3", {}, texts[failure.headline]),
    failure && make("pre.facts", {}, texts[failure.facts]),
    entry.warnings.map((why) => make("p.warning", {}, sign(), ` a kernel cannot run: ${why}`)),
    listing("Failed command", entry.command, true),
    listing("Log", entry.log, true),
    listing("All commands", entry.commands),
    images.length > 0 && [make("h3", {}, "Images"), imageTable(images)],
    kernels.length > 0 && [make("h3", {}, "Kernels"), kernelTable(kernels)]);
}
