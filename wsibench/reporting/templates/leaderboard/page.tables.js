// Table sorting, filtering, keyboard navigation and tooltips.

// Touch has no hover, so the first tap on a header only shows its tooltip. Further taps on it are repeated taps.
const pointer = { isTouch: false, tappedHeader: null, isRepeatedTap: false };

function trackTaps() {
  document.addEventListener("pointerover", (event) => (pointer.isTouch = event.pointerType === "touch"));
  document.addEventListener("keydown", () => (pointer.isTouch = false), { capture: true });
  document.addEventListener("click", (event) => {
    const header = event.target.closest("th");
    pointer.isRepeatedTap = header === pointer.tappedHeader;
    pointer.tappedHeader = header;
  }, { capture: true });
}

// Compare two numbers or two strings. `null` sorts last in both orders.
function compareValues(a, b, ascending) {
  if (a === null || b === null) return (a === null) - (b === null);
  return (typeof a === "number" ? a - b : a.localeCompare(b, "en", { numeric: true })) * (ascending ? 1 : -1);
}

function getSortKey(cell) {
  const exactValue = cell.dataset.value;
  if (exactValue === undefined) return cell.textContent || null;
  return exactValue === "" ? null : Number(exactValue);
}

// A click on a column header sorts in the order of its `data-first`, and the next click reverses that.
function makeSortable(table) {
  table.tHead.addEventListener("click", (event) => {
    const header = event.target.closest("th[data-first]");
    if (!header || (pointer.isTouch && !pointer.isRepeatedTap)) return;
    const previousOrder = header.getAttribute("aria-sort");
    const ascending = previousOrder ? previousOrder === "descending" : header.dataset.first === "ascending";
    table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    const body = table.tBodies[0], getKey = (row) => getSortKey(row.cells[header.cellIndex]);
    body.append(...[...body.rows].sort((a, b) => compareValues(getKey(a), getKey(b), ascending)));
  });
  return table;
}

// Add a filter above a table whose rows differ in supervision.
function addSupervisionFilter(table) {
  const column = [...table.tHead.rows[0].cells].findIndex((cell) => cell.textContent === "Supervision");
  if (column < 0) return;
  const rows = [...table.tBodies[0].rows], getValue = (row) => row.cells[column].textContent;
  const choices = ["all", ...new Set(rows.map(getValue).sort())];
  if (choices.length < 3) return;
  const note = createHtml("span", { class: "note", hidden: "" }, " Ranks, tests and plots still include all rows.");
  const select = createSelect("Supervision", choices, 0, (index) => {
    for (const row of rows) row.hidden = index > 0 && getValue(row) !== choices[index];
    note.hidden = index === 0;
  });
  table.parentElement.before(createHtml("p", { class: "filter" }, select, note));
}

// Make the whole table one Tab stop. The arrow keys move within it, and Enter or Space clicks a cell.
function makeGrid(table) {
  let current = table.rows[0].cells[0];
  current.tabIndex = 0;
  table.setAttribute("role", "grid");
  function focusCell(cell) {
    current.tabIndex = -1;
    current = cell;
    current.tabIndex = 0;
    current.focus({ preventScroll: true });
    revealCell(current);
  }
  table.addEventListener("click", (event) => focusCell(event.target.closest("td, th") ?? current), { capture: true });
  table.addEventListener("keydown", (event) => {
    if (event.altKey || event.metaKey) return;
    const row = current.parentElement;
    const getCellAtRowOffset = (offset) => table.rows[row.rowIndex + offset]?.cells[current.cellIndex];
    const targetByKey = {
      ArrowLeft: current.previousElementSibling, ArrowRight: current.nextElementSibling,
      ArrowUp: getCellAtRowOffset(-1), ArrowDown: getCellAtRowOffset(1), Home: row.firstElementChild,
        End: row.lastElementChild,
    };
    if (event.key in targetByKey) focusCell(targetByKey[event.key] ?? current);
    else if (event.key === "Enter" || event.key === " ") current.click();
    else return;
    event.preventDefault();
  });
  return table;
}

// Show the tooltip of the hovered, touched or focused element. A `title` attribute works only with a mouse.
function updateTooltip(event) {
  const tooltip = document.getElementById("page.tip"), target = event.target.closest?.("[data-about]");
  document.querySelector("[aria-describedby]")?.removeAttribute("aria-describedby");
  tooltip.hidden = !target || event.key === "Escape";
  if (tooltip.hidden) return;
  tooltip.textContent = target.dataset.about;
  if (pointer.isTouch && target.dataset.first) tooltip.append("\nTap again to sort.");
  event.target.setAttribute("aria-describedby", tooltip.id);
  const bounds = target.getBoundingClientRect();
  const left = Math.max(4, Math.min(bounds.left, document.documentElement.clientWidth - tooltip.offsetWidth - 4));
  const top = bounds.top > tooltip.offsetHeight + 8 ? bounds.top - tooltip.offsetHeight - 4 : bounds.bottom + 4;
  Object.assign(tooltip.style, { left: `${left + scrollX}px`, top: `${top + scrollY}px` });
}
