// Sorting, filtering and the paths in commands. Every number is in the page already, so it reads the same without this.
"use strict";

function sortKey(cell, isNumeric) {
  const text = cell.dataset.value ?? cell.textContent.trim();
  return isNumeric ? (text === "" ? null : Number(text)) : text;
}

function sortBy(table, heading) {
  const isNumeric = heading.classList.contains("n");
  const was = heading.getAttribute("aria-sort");
  const ascending = was ? was === "descending" : !isNumeric;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");

  const collator = new Intl.Collator("en", { numeric: true });
  const rows = table.querySelectorAll("tbody > tr:not(.total)");
  const keyed = Array.from(rows, (row) => [sortKey(row.cells[heading.cellIndex], isNumeric), row]);
  keyed.sort(([a], [b]) => {
    if (a === null || b === null) return (a === null) - (b === null); // Undefined figures go last either way.
    const order = isNumeric ? a - b : collator.compare(a, b);
    return ascending ? order : -order;
  });
  table.tBodies[0].append(...keyed.map(([, row]) => row));
  table.closest(".scroll").scrollTop = 0;
}

// A heading is its own control: a button in it would not be repeated on later pages in print.
for (const heading of document.querySelectorAll("thead th[data-key]")) {
  const sort = () => sortBy(heading.closest("table"), heading);
  heading.tabIndex = 0;
  heading.title = "Sort by this column";
  heading.addEventListener("click", sort);
  heading.addEventListener("keydown", (event) => {
    if (event.key === "Enter" || event.key === " ") {
      event.preventDefault();
      sort();
    }
  });
}

for (const filter of document.querySelectorAll("[data-filters]")) {
  const table = document.getElementById(filter.dataset.filters);
  if (!table) continue;
  const [name, fewest] = filter.querySelectorAll("input");
  const rows = Array.from(table.querySelectorAll("tbody > tr:not(.total)"));
  const apply = () => {
    const wanted = name.value.trim().toLowerCase();
    for (const row of rows) {
      row.hidden = !row.dataset.name.toLowerCase().includes(wanted) || Number(row.dataset.boxes) < Number(fewest.value);
    }
    const shown = rows.filter((row) => !row.hidden).length;
    filter.querySelector("[role=status]").textContent = shown < rows.length ? `${shown} of ${rows.length}` : "";
    table.closest(".scroll").scrollTop = 0;
  };
  filter.addEventListener("input", apply);
  // A finding's link leads to the rows that it speaks of.
  for (const link of document.querySelectorAll("a[data-fewest-boxes]")) {
    link.addEventListener("click", () => {
      name.value = "";
      fewest.value = Number(link.dataset.fewestBoxes) || "";
      table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
      table.tBodies[0].append(...rows);
      apply();
    });
  }
}

const paths = Map.groupBy(document.querySelectorAll("var"), (word) => word.textContent);
for (const [name, words] of paths) {
  const label = document.createElement("label");
  const input = Object.assign(document.createElement("input"), { placeholder: name, ariaLabel: `The path of ${name}` });
  input.addEventListener("input", () => {
    const quoted = /^[\w./~-]*$/.test(input.value) ? input.value : `'${input.value.replaceAll("'", "'\\''")}'`;
    for (const word of words) word.textContent = quoted || name;
  });
  label.append(input);
  document.querySelector(".paths").append(label);
}

for (const button of document.querySelectorAll("button[data-opens]")) {
  button.addEventListener("click", () => {
    for (const branch of document.querySelectorAll(".tree details")) branch.open = button.dataset.opens === "true";
  });
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") document.querySelector(".zoom[open]")?.removeAttribute("open");
});

for (const control of document.querySelectorAll(".filter")) control.hidden = false;
