// When a case is opened: fills in the values that are stored once, and folds long plain stretches.

// A stretch is folded if it is five times as long as what is kept at each end.
const KEPT_IN_A_TEXT = 240;
const KEPT_IN_A_DIFF = 80;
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

function fold(node, kept = KEPT_IN_A_TEXT) {
  if (node.length <= 5 * kept || node.parentElement.closest(".folded, .unfolded")) return;
  const middle = node.splitText(cutNear(node.data, kept));
  middle.splitText(cutNear(middle.data, middle.length - kept));
  const folded = Object.assign(document.createElement("span"), { className: "folded" });
  // The browser's own find looks inside, and says so with `beforematch`.
  folded.setAttribute("hidden", "until-found");
  // The style sheet shows the label, so that it is no part of the text.
  const button = Object.assign(document.createElement("button"), { className: "unfold" });
  button.setAttribute("aria-label", `Show ${middle.length.toLocaleString("en")} more characters`);
  middle.replaceWith(button, folded);
  folded.append(middle);
}

function unfold(folded) {
  folded.previousSibling.remove();
  folded.className = "unfolded";
  folded.removeAttribute("hidden");
}

// Shows each match with some text around it, and keeps the rest folded.
function unfoldAround(folded, matches) {
  if (matches.length === 0) return;
  const first = folded.firstChild;
  folded.previousSibling.remove();
  folded.replaceWith(first);
  const cuts = matches.flat().reverse();
  for (const node of [...cuts.map((at) => first.splitText(at)), first]) fold(node);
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

function prepare(item, folds = true) {
  if (prepared.has(item)) return;
  prepared.add(item);
  fillCopies(item);
  for (const node of folds ? [...item.querySelectorAll(".text")].flatMap(textNodes) : []) fold(node);
}

document.addEventListener("click", ({ target }) => {
  const opened = target.closest(".case > summary");
  if (opened) prepare(opened.parentElement);
  if (!target.matches(".unfold")) return;
  const folded = target.nextSibling;
  unfold(folded);
  folded.tabIndex = -1;
  folded.focus({ preventScroll: true });
});
document.addEventListener("beforematch", ({ target }) => target.matches(".folded") && unfold(target));
// What is hidden would be left out of the copy.
document.addEventListener("copy", () => {
  for (const folded of document.querySelectorAll(".folded")) {
    if (getSelection().containsNode(folded, true)) unfold(folded);
  }
});
for (const diff of document.querySelectorAll(".diff")) {
  fillCopies(diff);
  textNodes(diff).forEach((node) => fold(node, KEPT_IN_A_DIFF));
}
document.documentElement.classList.add("scripted");
