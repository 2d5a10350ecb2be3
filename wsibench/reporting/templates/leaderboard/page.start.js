// Render each board's plots from the JSON embedded in their container.
document.querySelectorAll("table.sortable").forEach((table) => addSupervisionFilter(makeSortable(table)));
for (const container of document.querySelectorAll(".scroll")) container.before(addScrollCues(container));
trackTaps();
initializeDialog();
for (const type of ["pointerover", "focusin", "keyup"]) document.addEventListener(type, updateTooltip);
for (const plots of document.querySelectorAll(".plots")) {
  const board = JSON.parse(plots.firstElementChild.textContent);
  board.systems.forEach((system, index) => (system.senses = board.senses.systems[index]));
  // A correlation over words has no value for a single word.
  const hasWordScores = board.systems.some((system) => system.words.some((value) => value !== null));
  plots.append(renderIntervalPlot(board));
  if (board.comparison) plots.append(renderComparison(board));
  if (board.curves.length) plots.append(renderCurvePlots(board));
  if (hasWordScores) plots.append(renderHeatMap(board));
}
