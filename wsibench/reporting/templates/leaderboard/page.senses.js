// The dialog that shows the senses which systems found for a word.
const NO_SENSES = "This page holds no senses for it.";
const sumValues = (counts) => counts.reduce((sum, count) => sum + count, 0);

// A sense has at least one instance, and so has each of the word's other senses.
function formatPercentage(percentage, senseCount) {
  return `${percentage === 0 ? "<1" : percentage === 100 && senseCount > 1 ? ">99" : percentage}%`;
}

// Decode one system's senses of one word. This is the inverse of `encode_senses` in sense_encoding.py.
function decodeSenses({ digits, strings }, text) {
  const base = digits.length / 2;
  function decodeIntegers(field) {
    const integers = [0];
    for (const character of field) {
      const digit = digits.indexOf(character);
      integers.push(integers.pop() * base + (digit % base));
      if (digit < base) integers.push(0);
    }
    return integers.slice(0, -1);
  }
  return text.split("!").map((sense) => {
    const fields = sense.split(" ").map(decodeIntegers), [percentage, ...goldCounts] = fields.pop();
    const [[label, ...words], examples, goldNames] = fields.map((indices) => indices.map((index) => strings[index]));
    return { label, percentage, words, examples, gold: new Map(goldNames.map((name, i) => [name, goldCounts[i]])) };
  });
}

// A sense's match is the gold sense that most of its instances have.
function renderGoldMatch(sense) {
  const counts = [...sense.gold.values()], maxCount = Math.max(...counts);
  if (!counts.length) return [];
  const names = [...sense.gold.keys()].filter((name) => sense.gold.get(name) === maxCount);
  const tieSuffix = names.length > 1 ? " each" : "";
  return createHtml("span", { class: "gold" },
    `gold: ${names.join(" or ")} (${maxCount} of ${sumValues(counts)}${tieSuffix})`);
}

function renderConfusionTable(senses) {
  const gold = [...new Set(senses.flatMap((sense) => [...sense.gold.keys()]))].sort();
  if (!gold.length) return [];
  const createRow = (name, tag, cells) => createHtml("tr", {},
    createHtml("th", { class: "l name" }, name), cells.map((text) => createHtml(tag, { class: "r" }, String(text))));
  return [
    createHtml("h4", {}, "Instances by gold sense"),
    createScrollContainer(createHtml("table", {}, createRow("Sense", "th", gold),
      senses.map((sense) => createRow(sense.label, "td", gold.map((name) => sense.gold.get(name) ?? "·")))))];
}

function renderSenses(board, system, word) {
  const seeds = system.seeds, heading = createHtml("h3", {}, system.label);
  if (!(word in system.senses)) return createHtml("div", {}, heading,
    createNote(`${board.metric} is ${formatNumber(system.words[word])}. ${NO_SENSES}`));
  const senses = decodeSenses(board.senses, system.senses[word]);
  const sentences = new Map(board.sentences[word].map(([id, ...parts]) => [id, parts]));
  const renderSense = (sense) => [
    createHtml("h4", {}, `Sense ${sense.label}: ${formatPercentage(sense.percentage, senses.length)} of instances `,
      renderGoldMatch(sense)),
    createHtml("div", {}, sense.words.join(", ")),
    createHtml("ul", {}, sense.examples.filter((id) => sentences.has(id)).map((id) => {
      const [left, target, right] = sentences.get(id);
      return createHtml("li", {}, left, createHtml("mark", {}, target), right);
    }))];
  return createHtml("div", {}, heading,
    createNote(`These are the senses of seed ${seeds[0]}, whose ${board.metric} is `,
      `${formatNumber((seeds.length > 1 ? system.firstSeed : system.words)[word])}.`,
      seeds.length > 1 ? ` The mean of ${seeds.length} seeds is ${formatNumber(system.words[word])}.` : "",
      sentences.size ? "" : " This page holds none of the word's sentences."),
    senses.map(renderSense), renderConfusionTable(senses));
}

// Show `systems` side by side. "Next" and "Previous" cycle through the `words` for which any system has senses.
function showSenses(board, systems, words, word) {
  const dialog = document.querySelector("dialog");
  const navigableWords = words.filter((candidate) => systems.some((system) => system.senses[candidate]));
  dialog.querySelector("h2").textContent = board.words[word];
  dialog.lastElementChild.replaceChildren(...systems.map((system) => renderSenses(board, system, word)));
  for (const [name, step] of [["previous", -1], ["next", 1]]) {
    const adjacentWord = navigableWords.at((navigableWords.indexOf(word) + step) % navigableWords.length);
    dialog.querySelector(`[name=${name}]`).onclick = () => showSenses(board, systems, words, adjacentWord);
  }
  if (!dialog.open) openDialog(dialog);
  dialog.scrollTop = 0;
}

// The open dialog has a history entry, so that Back closes it.
function openDialog(dialog) {
  const [url, scrollOffset, focusedElement] = [location.href, scrollY, document.activeElement];
  history.pushState({ isDialogOpen: true }, "");
  dialog.showModal();
  addEventListener("popstate", () => {
    dialog.close();
    // After this event, Chromium may move the scroll position and the focus to the URL's fragment.
    if (location.href === url) requestAnimationFrame(() => {
      focusedElement.focus({ preventScroll: true });
      scrollTo(scrollX, scrollOffset);
    });
  }, { once: true });
}

function initializeDialog() {
  const dialog = document.querySelector("dialog"), header = dialog.firstElementChild;
  dialog.addEventListener("close", () => history.state?.isDialogOpen && history.back());
  new ResizeObserver(() => dialog.style.setProperty("--header-height", `${header.offsetHeight}px`)).observe(header);
}
