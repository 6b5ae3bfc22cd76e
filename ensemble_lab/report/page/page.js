const collator = new Intl.Collator(undefined, { numeric: true });
const counted = new Intl.NumberFormat("en");

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Each label column sticks to the right of those before it.
function pinLabels(table) {
  let left = 0;
  for (const head of table.querySelectorAll("th.label")) {
    for (const row of table.rows) row.cells[head.cellIndex].style.left = `${left}px`;
    left += head.getBoundingClientRect().width;
  }
}

function sortRows(table, compare) {
  for (const head of table.querySelectorAll("th")) head.ariaSort = null;
  table.tBodies[0].append(...[...table.tBodies[0].rows].sort(compare));
}

// The first click on a heading puts the best first, and the next one turns the order round.
function addSorting(table, controls) {
  for (const head of table.querySelectorAll("th")) {
    head.append(element("button", { type: "button" }, ...head.childNodes));
    head.addEventListener("click", () => {
      const turned = { ascending: "descending", descending: "ascending" }[head.ariaSort];
      const direction = turned ?? head.dataset.first ?? "ascending";
      const sign = direction === "ascending" ? 1 : -1;
      sortRows(table, (...rows) => {
        const [a, b] = rows.map((row) => row.cells[head.cellIndex]);
        if (a.dataset.order && b.dataset.order) return sign * (a.dataset.order - b.dataset.order || 0);
        // Cells without a number come last, whichever the direction.
        return !a.dataset.order - !b.dataset.order || sign * collator.compare(a.textContent, b.textContent);
      });
      head.ariaSort = direction;
    });
  }
  if (table.querySelectorAll("tr[data-rank]").length > 1) {
    const onclick = () => sortRows(table, (a, b) => a.dataset.rank - b.dataset.rank);
    controls.append(element("button", { type: "button", onclick }, "Best first"));
  }
}

// A parameter down the table filters its rows, and one across it filters its columns.
function addFilters(table, controls, count) {
  const heads = [...table.querySelectorAll("th")];
  const rows = [...table.tBodies[0].rows];
  const settings = heads.map((head) => new Map(JSON.parse(head.dataset.setting ?? "[]")));
  const rowTests = [];
  const columnTests = [];

  function addChoice(name, values) {
    const distinct = [...new Set(values)].filter((value) => value !== undefined);
    const options = ["All", ...distinct].map((value) => new Option(value || "(none)"));
    const select = element("select", { ariaLabel: name }, ...options);
    if (distinct.length > 1) controls.append(element("label", {}, `${name} `, select));
    return (value) => !select.selectedIndex || value === distinct[select.selectedIndex - 1];
  }

  for (const head of table.querySelectorAll("th.label")) {
    const valueOf = (row) => row.cells[head.cellIndex].textContent;
    const passes = addChoice(head.textContent, rows.map(valueOf));
    rowTests.push((row) => passes(valueOf(row)));
  }
  for (const name of new Set(settings.flatMap((setting) => [...setting.keys()]))) {
    const passes = addChoice(name, settings.map((setting) => setting.get(name)));
    columnTests.push((setting) => !setting.has(name) || passes(setting.get(name)));
  }
  if (table.querySelector("tr.leading")) {
    const box = element("input", { type: "checkbox" });
    controls.append(element("label", {}, box, " Tied with the best"));
    box.addEventListener("change", () => table.classList.toggle("ties-only", box.checked));
    const isMarked = (row) => row.querySelector(".best:not([hidden]), .tied:not([hidden])");
    rowTests.push((row) => !box.checked || (row.matches(".leading") && isMarked(row)));
  }

  const total = count.textContent;
  controls.addEventListener("change", () => {
    settings.forEach((setting, column) => {
      const hidden = !columnTests.every((test) => test(setting));
      for (const row of table.rows) row.cells[column].hidden = hidden;
    });
    for (const row of rows) row.hidden = !rowTests.every((test) => test(row));
    const shown = rows.filter((row) => !row.hidden).length;
    count.textContent = shown < rows.length ? `${counted.format(shown)} of ${total}` : total;
  });
}

for (const box of document.querySelectorAll(".table")) {
  const [table, controls, count] = ["table", ".controls", ".count"].map((s) => box.querySelector(s));
  if (box.matches(".whole")) {
    addFilters(table, controls, count);
    addSorting(table, controls);
  }
  new ResizeObserver(() => pinLabels(table)).observe(table);
}
for (const image of document.images) {
  image.addEventListener("click", () => image.classList.toggle("zoomed"));
}
