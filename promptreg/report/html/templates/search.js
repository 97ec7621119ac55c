// Finds a phrase in the texts of the cases, and never in the page's own labels.

const MOST_HIGHLIGHTS_IN_A_TEXT = 500;
const textsOfCase = new WeakMap();
const highlights = window.Highlight ? new Highlight() : new Set();
const current = window.Highlight ? new Highlight() : new Set();
CSS.highlights?.set("found", highlights).set("current", current);

// A text as a list of strings, with the id of a value that is stored once in place of the value.
function partsOf(node) {
  if (node.nodeType === Node.TEXT_NODE) return [node.data];
  const id = node.dataset.copy || node.id;
  return id ? [{ id }] : [...node.childNodes].flatMap(partsOf);
}

// Gives one spelling to what the checks take for the same: see `fold` in checks/comparison.py.
const VARYING = /\\u[\da-f]{4}|\\[nrt"]|[^\0-\x7f]/giu;
const PLAIN_FORMS = [
  [/[\p{Cf}\p{Variation_Selector}\u034f]/u, ""],
  [/[\p{Pd}\u02d7\u2043\u2052\u2053\u207b\u208b\u2212\u2796]/u, "-"],
  [/\u2026/u, "..."],
  [/[\u02b9\u02bb\u02bc\u055a\u05f3\u2018-\u201b\u2032\u2039\u203a\u275b\u275c\u275f\uff07]/u, "'"],
  [/[\p{Quotation_Mark}\u02ba\u02ee\u05f4\u2033\u275d\u275e\u2760\u276e\u276f\u{1f676}-\u{1f678}]/u, '"'],
];
const plainForms = new Map();

function plainForm(written) {
  if (!plainForms.has(written)) {
    const character = written[0] === "\\" ? JSON.parse(`"${written.toLowerCase()}"`) : written;
    const caseless = character.normalize("NFD").toLowerCase().toUpperCase().toLowerCase().replace("i\u0307", "i");
    const [, plain] = PLAIN_FORMS.find(([pattern]) => pattern.test(caseless)) ?? [];
    plainForms.set(written, character === "'" ? character : (plain ?? caseless));
  }
  return plainForms.get(written);
}

const plainText = (text) => text.replace(VARYING, plainForm).toLowerCase();

// For each place in the plain text, the start and the end of what it came from.
function originsOf(text) {
  const origins = [];
  for (const { 0: written, index } of text.matchAll(new RegExp(`${VARYING.source}|[^]`, "giu"))) {
    const size = written.length === 1 && written < "\x80" ? 1 : plainForm(written).length;
    for (let count = 0; count < size; count++) origins.push([index, index + written.length]);
  }
  return origins;
}

class Search {
  constructor(phrase) {
    const escaped = (each) => (/\s/.test(each) ? "\\s+" : each.replace(/[\\^$.*+?()[\]{}|/]/, "\\$&"));
    const parts = [...plainText(phrase).replace(/\s+/g, " ")].map(escaped);
    // Marks of emphasis may stand inside the phrase, and an accent makes its last letter another.
    const joined = parts.map((each, at) => (at && !/[*_]/.test(each) ? `[*_]{0,6}${each}` : each));
    this.pattern = new RegExp(`${joined.join("") || "[]"}(?![\\u0300-\\u036f])`, "gu");
    this.phrase = phrase;
    this.standIns = new Map();
  }

  isIn(text) {
    return plainText(text).search(this.pattern) >= 0;
  }

  // The start and the end of each match.
  matches(text) {
    const found = [...plainText(text).matchAll(this.pattern)].slice(0, MOST_HIGHLIGHTS_IN_A_TEXT);
    const origins = found.length ? originsOf(text) : [];
    return found.map(({ 0: match, index }) => [origins[index][0], origins[index + match.length - 1][1]]);
  }

  // A stored value is searched once. Only its ends can be part of a match with the text around it.
  standIn(id) {
    if (!this.standIns.has(id)) {
      const text = storedValue(id).textContent;
      const reach = 2 * this.phrase.length;
      const ends = `${text.slice(0, reach)}\0${text.slice(-reach)}`;
      this.standIns.set(id, this.isIn(text) ? this.phrase : ends);
    }
    return this.standIns.get(id);
  }

  finds(item) {
    if (!textsOfCase.has(item)) {
      textsOfCase.set(item, [...item.querySelectorAll(".text")].map(partsOf));
    }
    return textsOfCase.get(item).some((parts) => {
      const text = parts.map((part) => (part.id ? this.standIn(part.id) : part)).join("");
      return this.isIn(text);
    });
  }

  // A match may span several nodes, as where a part of it is marked.
  *ranges(block) {
    const nodes = textNodes(block);
    let [index, passed] = [0, 0];
    const place = (offset) => {
      while (offset >= passed + nodes[index].length) passed += nodes[index++].length;
      return [nodes[index], offset - passed];
    };
    for (const [start, end] of this.matches(block.textContent)) {
      const [startContainer, startOffset] = place(start);
      const [endContainer, last] = place(end - 1);
      yield new StaticRange({ startContainer, startOffset, endContainer, endOffset: last + 1 });
    }
  }

  highlight(item) {
    const blocks = item.querySelectorAll(item.open ? ".text" : "summary .text");
    const ranges = [...blocks].flatMap((block) => [...this.ranges(block)]);
    ranges.forEach((range) => highlights.add(range));
    return ranges;
  }
}

// Opens whatever hides the node.
function reveal(node) {
  for (let holder = node.parentElement; holder; holder = holder.parentElement) {
    if (holder.matches(".folded")) unfold(holder);
    if (holder.matches("details")) holder.open = true;
  }
}

function goTo(node, offset = 0) {
  reveal(node);
  const range = new Range();
  range.setStart(node, offset);
  range.setEnd(node, node.length ? offset + 1 : node.childNodes.length);
  const { top } = range.getBoundingClientRect();
  const below = form.offsetHeight;
  scrollBy(0, top - below - (innerHeight - below) / 4);
}

// Leads from a reason to its red mark, or else to the step at which the case failed.
document.addEventListener("click", ({ target }) => {
  if (!target.matches(".show")) return;
  const { marked, step } = target.dataset;
  const item = target.closest(".case");
  const ofBase = Boolean(target.closest(".before"));
  const inStep = ofBase ? null : item.querySelector(`.steps [data-step="${Number(step) || "none"}"]`);
  const marks = [inStep, item].flatMap((each) => [...(each?.querySelectorAll(".broke") ?? [])]);
  const own = marks.filter((mark) => marked && Boolean(mark.closest(".was")) === ofBase);
  const place = own.find((mark) => mark.textContent.includes(marked)) ?? own[0] ?? inStep;
  if (!place) return;
  remember();
  history.pushState(null, "", location.hash || "#");
  goTo(place);
  place.tabIndex = -1;
  place.focus({ preventScroll: true });
});
