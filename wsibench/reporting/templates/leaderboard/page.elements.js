// Element constructors. Children that are strings become text nodes, so nothing from the data is ever parsed as HTML.
function populateElement(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity));
  return node;
}
const createHtml = (tag, attributes, ...children) => populateElement(document.createElement(tag), attributes, children);
const createSvg = (tag, attributes, ...children) =>
  populateElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const createNote = (...children) => createHtml("p", { class: "note" }, ...children);

function formatNumber(value, decimals = 3) {
  return value === null ? "undefined" : value.toFixed(decimals).replace(/^-(?=[0.]+$)/, "");
}

// Create a labelled <select>. `onSelect` is called with the selected index.
function createSelect(label, choices, initialIndex, onSelect) {
  const select = createHtml("select", { onchange: () => onSelect(select.selectedIndex) },
    choices.map((choice) => createHtml("option", {}, choice)));
  select.selectedIndex = initialIndex;
  return createHtml("label", {}, `${label} `, select);
}
