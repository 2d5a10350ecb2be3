const matchHighlight = new Highlight();
CSS.highlights.set("match", matchHighlight);
const insideWordPattern = /(?<=[\p{L}\p{M}\p{N}])(?=[\p{L}\p{M}\p{N}])/uy;
const wordSegmenter = new Intl.Segmenter(undefined, { granularity: "word" });

// The segmenter adds the boundaries of scripts without spaces. Alone, it would treat "l'eau" as one word.
function isWordBoundary(text, index) {
  insideWordPattern.lastIndex = index;
  return !insideWordPattern.test(text) || wordSegmenter.segment(text).containing(index).index === index;
}

// The lookahead also finds overlapping matches, so a rejected partial match cannot hide a whole-word match.
function compileQuery(query) {
  const source = query.normalize().trim().split(/\s+/).map(RegExp.escape).join("\\s+");
  return source && new RegExp(`(?=(${source}))`, "dgiu");
}

// Return the range of the characters from `start` to `end` of `context`, each of whose children has one text node.
function createRange(context, [start, end]) {
  const bounds = {};
  let offset = 0;
  for (const child of context.childNodes) {
    const node = child.firstChild ?? child;
    if (offset <= start) Object.assign(bounds, { startContainer: node, startOffset: start - offset });
    if (offset < end) Object.assign(bounds, { endContainer: node, endOffset: end - offset });
    offset += node.textContent.length;
  }
  return new StaticRange(bounds);
}

function findMatches(context, pattern, wholeWords) {
  const text = context.textContent;
  return [...text.matchAll(pattern)]
    .map((match) => match.indices[1])
    .filter((span) => !wholeWords || span.every((index) => isWordBoundary(text, index)))
    .map((span) => createRange(context, span));
}

function hasOverflow(range) {
  return [range.startContainer, range.endContainer].some((node) => node.parentElement.matches(".overflow"));
}

function applyFilters(form) {
  const lines = [...form.nextElementSibling.children];
  const { text, wholeWords, sense, group } = form.elements;
  const pattern = compileQuery(text.value);
  for (const range of [...matchHighlight]) {
    if (form.parentElement.contains(range.startContainer)) matchHighlight.delete(range);
  }
  for (const line of lines) {
    const context = line.querySelector(".context");
    const isSelected = ["", line.dataset.sense].includes(sense.value) && ["", line.dataset.group].includes(group.value);
    const matches = isSelected && pattern ? findMatches(context, pattern, wholeWords.checked) : [];
    line.hidden = pattern ? !matches.length : !isSelected;
    context.classList.toggle("expanded", matches.some(hasOverflow));
    for (const range of matches) matchHighlight.add(range);
  }
  form.querySelector("output").value = `${lines.filter((line) => !line.hidden).length} of ${lines.length} lines`;
}

for (const form of document.forms) {
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => applyFilters(form));
}
// After a navigation in the history, the browser restores the values of the controls without an input event.
addEventListener("pageshow", () => [...document.forms].forEach(applyFilters));
