// A table too wide for its place is stacked: each row becomes a block, with its headings beside its
// values.
function fitTable(table) {
  table.classList.add("in-blocks");
  const room = table.offsetWidth;
  table.classList.remove("in-blocks");
  if (table.offsetWidth <= room + 1) return;
  const headings = [...(table.tHead?.rows[0].cells ?? [])].map((cell) => cell.textContent.trim());
  for (const cell of table.querySelectorAll(":is(tbody, tfoot) tr > :not([colspan])")) {
    if (headings[cell.cellIndex]) cell.dataset.heading = headings[cell.cellIndex];
    cell.classList.toggle("blank", cell.textContent === "–");
  }
  table.classList.add("in-blocks");
}

// This also sees a fold open. It waits for the next frame, since fitting is itself a resizing.
const places = new ResizeObserver((changes) => {
  const tables = changes.flatMap(({ target }) => [...target.querySelectorAll(":scope > table")]);
  requestAnimationFrame(() => tables.forEach(fitTable));
});

function watchTables() {
  places.disconnect();
  for (const table of document.querySelectorAll("#content table")) {
    fitTable(table);
    places.observe(table.parentElement);
  }
}

watchTables();
addEventListener("htmx:afterSwap", watchTables);
