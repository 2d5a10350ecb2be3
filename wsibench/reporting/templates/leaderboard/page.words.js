// Scores by word: the heat map of all systems, and the comparison of two.
const getBestFirstOrder = (board) => (board.lower ? "ascending" : "descending");

// A cell with one system's score on one word. If the page contains its senses, a click calls `openSenses`.
function renderScoreCell(board, system, word, formatValue, openSenses) {
  const value = system.words[word], hasSenses = word in system.senses;
  const description = `${system.label} on ${board.words[word]}: ${formatNumber(value)}. ${hasSenses ? "Click for its senses." : NO_SENSES}`;
  return createHtml("td", { "data-value": value ?? "", "data-about": description,
    ...(hasSenses ? { class: "opens", onclick: openSenses } : { class: "bare" }) },
    value === null ? "–" : formatValue(value));
}

// Return the table, and a function that sorts its columns by a comparison of words. That keeps the order of the rows.
function renderHeatTable(board, getIntensity) {
  const words = [...board.mapped];
  const formatShort = (value) => formatNumber(value, 2).replace(/^(-?)0/, "$1");
  const headers = words.map((word) => createHtml("th",
    { "data-first": getBestFirstOrder(board),
      "data-about": `${board.sizes[word]} instances.` },
    createHtml("span", {}, board.words[word])));
  const rows = board.systems.map((system, rankIndex) => createHtml("tr", {},
    createHtml("th", { class: "l name", "data-value": rankIndex, "data-about": system.about }, system.label),
    words.map((word) => {
      const cell = renderScoreCell(board, system, word, formatShort, () => showSenses(board, [system], words, word));
      cell.style.setProperty("--strength", getIntensity(system.words[word]));
      return cell;
    })));
  const cornerHeader =
    createHtml("th", { class: "l name", "data-first": "ascending", "data-about": "This column sorts by rank." }, "System");
  const table = makeGrid(makeSortable(createHtml("table", { class: "heat", "aria-label": `${board.metric} by word` },
    createHtml("thead", {}, createHtml("tr", {}, cornerHeader, headers)), createHtml("tbody", {}, rows))));
  function sortWords(compareWords) {
    const previousIndices = new Map(words.map((word, index) => [word, index]));
    words.sort((a, b) => compareWords(a, b) || a - b);
    for (const row of table.rows) {
      const [, ...cells] = row.cells;
      row.append(...words.map((word) => cells[previousIndices.get(word)]));
    }
  }
  return [table, sortWords];
}

function renderHeatMap(board) {
  const getWordScores = (word) => board.systems.map((system) => system.words[word]).filter((value) => value !== null);
  const values = board.mapped.flatMap(getWordScores);
  const [min, max] = [Math.min(...values), Math.max(...values)];
  const [worst, best] = board.lower ? [max, min] : [min, max];
  const getIntensity = (value) => (value === null ? 0 : (value - worst) / (best - worst || 1));
  const computeMean = (scores) => (scores.length ? sumValues(scores) / scores.length : null);
  const orders = [
    ["name", (word) => board.words[word], true],
    ["number of instances", (word) => board.sizes[word], false],
    ["mean score of all systems", (word) => computeMean(getWordScores(word)), board.lower],
    ...board.systems.map((system) => [`score of ${system.label}`, (word) => system.words[word], board.lower])];
  const [table, sortWords] = renderHeatTable(board, getIntensity);
  function selectOrder(selectedIndex) {
    const [, getKey, ascending] = orders[selectedIndex];
    sortWords((a, b) => compareValues(getKey(a), getKey(b), ascending));
  }
  selectOrder(0);
  const truncationNote = board.mapped.length < board.words.length ? ` These are the ${board.mapped.length} words with the most instances.` : "";
  return createHtml("div", { class: "wide" },
    createHtml("h3", {}, `${board.metric} by word`),
    createNote(`${board.direction} Click a cell to see its senses, or use the arrow keys and Enter.${truncationNote}`),
    createHtml("div", { class: "controls" },
      createSelect("Sort words by", orders.map(([name]) => name), 0, selectOrder),
      createHtml("span", { class: "key" }, formatNumber(worst), createHtml("i", { class: "ramp" }), formatNumber(best)),
      createHtml("span", { class: "key" }, createHtml("i", { class: "bare" }), "no senses to show")),
    createScrollContainer(table));
}

// Describe the difference of two systems' totals, from the statistics that pair_data.py has computed for each pair.
function describeTotalDifference(board, systems) {
  const [a, b] = systems.map((system) => board.systems.indexOf(system));
  if (a === b) return "A and B are the same system.";
  const [difference, interval, p] = board.comparison.pairs[Math.min(a, b)][Math.abs(a - b) - 1];
  const sign = Math.sign(b - a), bounds = interval?.map((bound) => sign * bound).sort((x, y) => x - y);
  return [
    `In total, A − B is ${sign * difference < 0 ? "" : "+"}${formatNumber(sign * difference)}`,
    bounds && `95% CI ${bounds.map((bound) => formatNumber(bound)).join(" to ")}`,
    p !== null && `p = ${formatNumber(p, 4)}`,
  ].filter(Boolean).join(", ") + ".";
}

// Compare two systems in total, and on each word that both have a score for. The table lists only `listedWords`.
function renderDifferences(board, systems, listedWords) {
  const [a, b] = systems, getDifference = (word) => a.words[word] - b.words[word];
  const getAdvantage = (word) => (board.lower ? -1 : 1) * getDifference(word);
  const scoredWords = [...board.words.keys()].filter((word) => a.words[word] !== null && b.words[word] !== null);
  const words = scoredWords.filter((word) => listedWords.has(word))
    .sort((first, second) => getAdvantage(second) - getAdvantage(first));
  const maxAdvantage = Math.max(...words.map((word) => Math.abs(getAdvantage(word)))) || 1;
  const rows = words.map((word) => {
    const openSenses = () => showSenses(board, systems, [...body.rows].map((row) => Number(row.dataset.word)), word);
    const width = (50 * Math.abs(getAdvantage(word))) / maxAdvantage, side = getAdvantage(word) > 0 ? "a" : "b";
    return createHtml("tr", { "data-word": word },
      createHtml("td", { class: "l name" }, board.words[word]),
      createHtml("td", { "data-value": board.sizes[word] }, String(board.sizes[word])),
      systems.map((system) => renderScoreCell(board, system, word, formatNumber, openSenses)),
      createHtml("td", { "data-value": getDifference(word) }, formatNumber(getDifference(word))),
      createHtml("td", { class: "bar" }, createHtml("i", { class: side, style: `width: ${width}%` })));
  });
  const body = createHtml("tbody", {}, rows);
  const headers = [
    ["Word", "ascending", "The target word."],
    ["Size", "descending", "The word's number of instances."],
    ["A", getBestFirstOrder(board), `The ${board.metric} of ${a.label}. ${board.direction}`],
    ["B", getBestFirstOrder(board), `The ${board.metric} of ${b.label}. ${board.direction}`],
    ["A − B", getBestFirstOrder(board), "The score of A minus that of B."],
  ].map(([title, initialOrder, description], index) =>
    createHtml("th", { class: index ? "r" : "l name", "data-first": initialOrder, "data-about": description }, title));
  const barHeader =
    createHtml("th", { "data-about": "A bar points right where A wins, and left where B wins." }, "B | A");
  const countWins = (sign) => scoredWords.filter((word) => Math.sign(getAdvantage(word)) === sign).length;
  return [
    createHtml("p", { class: "total" }, describeTotalDifference(board, systems)),
    createNote("The interval is a bootstrap over words. The p is from a paired test of this pair alone, ",
      "without a correction for multiple comparisons."),
    createNote(`Of ${scoredWords.length} words, A wins ${countWins(1)}, B wins ${countWins(-1)}, `,
      `and they tie on ${countWins(0)}. ${board.comparison.aggregation}`),
    createNote(body.querySelector(".opens") ? "Click an underlined score to see the senses of both."
      : "This page has no senses for these systems."),
    createScrollContainer(makeGrid(makeSortable(createHtml("table", { "aria-label": "Two systems by word" },
      createHtml("thead", {}, createHtml("tr", {}, headers, barHeader)), body))))];
}

function renderComparison(board) {
  const systems = board.systems.slice(0, 2), container = createHtml("div", {});
  // The largest differences are on rare words, whose senses the page omits, so those are listed only on request.
  const wordSets = [new Set(board.mapped), new Set(board.words.keys())];
  let listedWords = wordSets[0];
  const render = () => container.replaceChildren(...renderDifferences(board, systems, listedWords));
  const menus = ["A", "B"].map((name, side) =>
    createSelect(name, board.systems.map((system) => system.label), side, (selectedIndex) => {
      systems[side] = board.systems[selectedIndex];
      render();
    }));
  if (board.mapped.length < board.words.length) {
    const choices = [`${board.mapped.length} most frequent`, `all ${board.words.length}`];
    menus.push(createSelect("Words", choices, 0, (selectedIndex) => {
      listedWords = wordSets[selectedIndex];
      render();
    }));
  }
  render();
  return createHtml("div", { class: "comparison" }, createHtml("h3", {}, "Two systems by word"),
    createHtml("div", { class: "controls" }, menus), container);
}
