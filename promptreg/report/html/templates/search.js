// Finds a phrase in the texts of the cases, and never in the page's own labels.

const MOST_HIGHLIGHTS_IN_A_TEXT = 500;
const textsOfCase = new WeakMap();
const highlights = window.Highlight ? new Highlight() : new Set();
CSS.highlights?.set("found", highlights);

// A text as a list of strings, with the id of a value that is stored once in place of the value.
function partsOf(node) {
  if (node.nodeType === Node.TEXT_NODE) return [node.data];
  const id = node.dataset.copy || node.id;
  return id ? [{ id }] : [...node.childNodes].flatMap(partsOf);
}

class Search {
  constructor(phrase) {
    const escaped = phrase.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s+/g, "\\s+");
    this.pattern = new RegExp(escaped, "giu");
    this.phrase = phrase;
    this.standIns = new Map();
  }

  // A stored value is searched once. Only its ends can be part of a match with the text around it.
  standIn(id) {
    if (!this.standIns.has(id)) {
      const text = storedValue(id).textContent;
      const reach = 2 * this.phrase.length;
      const ends = `${text.slice(0, reach)}\0${text.slice(-reach)}`;
      this.standIns.set(id, text.search(this.pattern) >= 0 ? this.phrase : ends);
    }
    return this.standIns.get(id);
  }

  finds(item) {
    if (!textsOfCase.has(item)) {
      textsOfCase.set(item, [...item.querySelectorAll(".text")].map(partsOf));
    }
    return textsOfCase.get(item).some((parts) => {
      const text = parts.map((part) => (part.id ? this.standIn(part.id) : part)).join("");
      return text.search(this.pattern) >= 0;
    });
  }

  // A match may span several nodes, as where a part of it is marked.
  *ranges(block) {
    const nodes = textNodes(block);
    let [index, passed, count] = [0, 0, 0];
    const place = (offset) => {
      while (offset >= passed + nodes[index].length) passed += nodes[index++].length;
      return [nodes[index], offset - passed];
    };
    for (const match of block.textContent.matchAll(this.pattern)) {
      if (count++ === MOST_HIGHLIGHTS_IN_A_TEXT) return;
      const [startContainer, startOffset] = place(match.index);
      const [endContainer, last] = place(match.index + match[0].length - 1);
      yield new StaticRange({ startContainer, startOffset, endContainer, endOffset: last + 1 });
    }
  }

  highlight(item) {
    let first;
    for (const block of item.querySelectorAll(item.open ? ".text" : "summary .text")) {
      const ranges = [...this.ranges(block)];
      ranges.forEach((range) => highlights.add(range));
      first ??= ranges[0];
    }
    return first;
  }
}

// Opens whatever hides the node.
function reveal(node) {
  for (let holder = node.parentElement; holder; holder = holder.parentElement) {
    if (holder.matches(".folded")) unfold(holder);
    if (holder.matches("details")) holder.open = true;
  }
}
