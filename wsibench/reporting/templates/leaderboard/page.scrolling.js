// Containers in which a wide table scrolls sideways.

// Mark each side of `container` on which columns are cut off. Return a hint that is visible while it overflows.
function addScrollCues(container) {
  const hint = createHtml("p", { class: "scroll-hint", hidden: "" }, "Scroll sideways for more columns →");
  function updateCues() {
    const overflow = container.scrollWidth - container.clientWidth;
    hint.hidden = overflow < 1;
    container.classList.toggle("cut-left", container.scrollLeft >= 1);
    container.classList.toggle("cut-right", overflow - container.scrollLeft >= 1);
  }
  const observer = new ResizeObserver(updateCues);
  for (const element of [container, container.firstElementChild]) observer.observe(element);
  container.addEventListener("scroll", updateCues);
  container.addEventListener("focusin", ({ target }) => target.matches(":focus-visible") && revealCell(target));
  return hint;
}

function createScrollContainer(table) {
  const container = createHtml("div", { class: "scroll" }, table);
  return createHtml("div", {}, addScrollCues(container), container);
}

// Scroll the cell of `element` into view. A browser would treat a cell under the sticky column as visible.
function revealCell(element) {
  const cell = element.closest("td, th");
  if (!cell) return;
  const stickyCell = cell.parentElement.querySelector(".name");
  const stickyWidth = cell.cellIndex > stickyCell.cellIndex ? stickyCell.offsetWidth : 0;
  cell.closest(".scroll").style.setProperty("--sticky-width", `${stickyWidth}px`);
  cell.scrollIntoView({ block: "nearest", inline: "nearest" });
}
