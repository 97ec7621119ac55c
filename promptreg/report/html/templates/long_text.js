// When a case is opened: fills in the values that are stored once, and folds long plain stretches.

const FOLD_OVER = 1200;
const KEPT_AT_EACH_END = 240;
const prepared = new WeakSet();

function textNodes(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  return nodes;
}

// At a space if one is near, and never inside a surrogate pair.
function cutNear(text, at) {
  const space = text.slice(at, at + 40).search(/\s/);
  if (space >= 0) return at + space + 1;
  return /[\udc00-\udfff]/.test(text[at]) ? at + 1 : at;
}

function fold(node) {
  const middle = node.splitText(cutNear(node.data, KEPT_AT_EACH_END));
  middle.splitText(cutNear(middle.data, middle.length - KEPT_AT_EACH_END));
  const folded = Object.assign(document.createElement("span"), { className: "folded" });
  // The style sheet shows the label, so that it is no part of the text.
  const button = Object.assign(document.createElement("button"), { className: "unfold" });
  button.setAttribute("aria-label", `Show ${middle.length.toLocaleString("en")} more characters`);
  middle.replaceWith(button, folded);
  folded.append(middle);
}

function unfold(folded) {
  folded.previousSibling.remove();
  folded.className = "unfolded";
}

// Shows the first match with some text around it, and keeps the rest folded.
function unfoldAround(folded, pattern) {
  const before = folded.firstChild;
  const [match] = before.data.matchAll(pattern);
  if (!match) return;
  folded.previousSibling.remove();
  folded.replaceWith(before);
  const after = before.splitText(match.index + match[0].length);
  before.splitText(match.index);
  for (const node of [before, after]) if (node.length > FOLD_OVER) fold(node);
}

function storedValue(id) {
  const value = document.getElementById(id);
  fillCopies(value);
  return value;
}

function fillCopies(root) {
  for (const place of root.querySelectorAll("[data-copy]:not(.filled)")) {
    const copy = storedValue(place.dataset.copy).cloneNode(true);
    for (const inner of copy.querySelectorAll("[id]")) inner.removeAttribute("id");
    place.replaceChildren(...copy.childNodes);
    place.classList.add("filled");
  }
}

function prepare(item) {
  if (prepared.has(item)) return;
  prepared.add(item);
  fillCopies(item);
  for (const node of [...item.querySelectorAll(".text")].flatMap(textNodes)) {
    if (node.length > FOLD_OVER && !node.parentElement.closest(".folded, .unfolded")) fold(node);
  }
}

document.addEventListener("click", ({ target }) => {
  if (!target.matches(".unfold")) return;
  const folded = target.nextSibling;
  unfold(folded);
  folded.tabIndex = -1;
  folded.focus({ preventScroll: true });
});
document.documentElement.classList.add("scripted");
