// Sorting and filtering only. Every number is in the page already, so it reads the same without this script.
"use strict";

function sortKey(cell) {
  const text = cell.dataset.value ?? cell.textContent.trim();
  if (cell.tagName === "TH" || !(cell.classList.contains("n") || "value" in cell.dataset)) return text;
  const value = parseFloat(text.replaceAll(",", "").replace("\u2212", "-"));
  return Number.isNaN(value) ? null : value;
}

function sortBy(table, heading) {
  const isNumeric = heading.classList.contains("n");
  const was = heading.getAttribute("aria-sort");
  const ascending = was ? was === "descending" : !isNumeric;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");

  const collator = new Intl.Collator("en", { numeric: true });
  const keyed = Array.from(table.tBodies[0].rows, (row) => [sortKey(row.cells[heading.cellIndex]), row]);
  keyed.sort(([a], [b]) => {
    if (a === null || b === null) return (a === null) - (b === null); // Undefined figures go last either way.
    const order = typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b);
    return ascending ? order : -order;
  });
  table.tBodies[0].replaceChildren(...keyed.map(([, row]) => row));
}

for (const table of document.querySelectorAll("table.sortable")) {
  for (const heading of table.tHead.rows[0].cells) {
    const button = document.createElement("button");
    button.type = "button";
    button.append(...heading.childNodes);
    button.addEventListener("click", () => sortBy(table, heading));
    heading.append(button);
  }
}

for (const input of document.querySelectorAll("input[data-filters]")) {
  const rows = document.getElementById(input.dataset.filters).tBodies[0].rows;
  const status = input.closest(".filter").querySelector("[role=status]");
  input.addEventListener("input", () => {
    const wanted = input.value.trim().toLowerCase();
    let shown = 0;
    for (const row of rows) {
      row.hidden = !row.dataset.name.toLowerCase().includes(wanted);
      shown += !row.hidden;
    }
    status.textContent = wanted ? `${shown} of ${rows.length}` : "";
  });
}

for (const button of document.querySelectorAll("button[data-opens]")) {
  button.addEventListener("click", () => {
    for (const branch of document.querySelectorAll(".tree details")) branch.open = button.dataset.opens === "true";
  });
}

for (const control of document.querySelectorAll(".filter")) control.hidden = false;
