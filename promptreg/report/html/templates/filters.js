// The URL holds the filters, the search and the linked case. The page only ever follows the URL.

const MOST_OPENED_BY_SEARCH = 20;
const section = document.querySelector("#cases");
const form = section.querySelector("form");
const selects = [...form.querySelectorAll("select")];
const box = form.elements.search;
const cases = [...section.querySelectorAll(".case")];
const nameOf = (item) => new URLSearchParams(item.id).get("case");
const aboutLink = document.querySelector("#about-link");
const openedBySearch = new Set();
// For each open case, where the phrase is in it.
const highlighted = new Map();
let search = null;
let isTyping = false;
let matchesVisited = 0;

function chosen() {
  const controls = [...selects, box].filter((control) => control.value.trim());
  return new URLSearchParams(controls.map((control) => [control.name, control.value]));
}

function fits(item) {
  const has = (select) => item.dataset[select.name]?.split("\n").includes(select.value);
  return selects.every((select) => !select.value || has(select)) && (search?.finds(item) ?? true);
}

function showCase(item) {
  if (item.open) prepare(item);
  if (!search || item.hidden || highlighted.has(item)) return;
  for (const folded of item.open ? item.querySelectorAll(".folded") : []) {
    unfoldAround(folded, search.matches(folded.textContent));
  }
  const ranges = search.highlight(item);
  if (!item.open) return;
  highlighted.set(item, ranges);
  for (const range of ranges) {
    for (const node of [range.startContainer, range.endContainer]) {
      if (range === ranges[0]) reveal(node);
      else if (node.parentElement.matches(".folded")) unfold(node.parentElement);
    }
  }
}

// Each Enter goes on to the next match. The labels of a case's row count only if it has no other.
function goToMatch() {
  const inBody = (range) => !range.startContainer.parentElement.closest("summary");
  const all = cases.flatMap((item) => {
    const ranges = highlighted.get(item) ?? [];
    return ranges.some(inBody) ? ranges.filter(inBody) : ranges.slice(0, 1);
  });
  const match = all[matchesVisited++ % all.length];
  if (!match) return section.scrollIntoView();
  current.clear();
  current.add(match);
  goTo(match.startContainer, match.startOffset);
}

function applyFilters(only = []) {
  const phrase = box.value.trim();
  search = phrase ? new Search(phrase) : null;
  for (const each of openedBySearch) each.open = false;
  for (const each of [openedBySearch, highlighted, highlights, current]) each.clear();
  matchesVisited = 0;
  for (const item of cases) item.hidden = !fits(item) || (only.length > 1 && !only.includes(item));
  const shown = cases.filter((item) => !item.hidden);
  for (const item of search ? shown.slice(0, MOST_OPENED_BY_SEARCH) : []) {
    if (!item.open) openedBySearch.add(item);
    item.open = true;
  }
  shown.forEach(showCase);
  for (const select of selects) select.classList.toggle("chosen", select.value !== "");
  if (chosen().size > 0 || only.length > 0) section.classList.add("filtered");
  form.querySelector("output").value = `${shown.length} of ${cases.length} shown`;
  document.querySelector("#no-case").hidden = shown.length > 0;
  aboutLink.hidden = true;
}

// A link to another run may name a value that this one lacks. It is kept, and no case fits it.
function setFilters(wanted, only) {
  for (const select of selects) {
    const [value, name] = [wanted.get(select.name), select.getAttribute("aria-label")];
    if (value && ![...select.options].some((option) => option.value === value)) {
      select.add(Object.assign(new Option(`${name}: ${value}`, value), { className: "absent" }));
    }
  }
  for (const control of [...selects, box]) control.value = wanted.get(control.name) ?? "";
  applyFilters(only);
}

function casesNamed(name) {
  const exact = cases.filter((item) => nameOf(item) === name);
  return exact.length ? exact : cases.filter((item) => item.dataset.id === name);
}

function faultsOfLink(wanted, linked) {
  const absent = selects.filter((select) => select.selectedOptions[0].matches(".absent"));
  const unknown = [...wanted].filter(([name, value]) => value && name !== "case" && !form.elements[name]);
  return [
    ...absent.map((select) => `No case in this report has “${select.selectedOptions[0].text}”.`),
    ...unknown.map(([name]) => `The link names “${name}”, which is no filter.`),
    wanted.has("case") && !linked.length ? "The link names a case that is not in this report." : "",
    linked.length > 1 ? `${linked.length} cases have this id.` : "",
  ].filter(Boolean);
}

function followUrl() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  const linked = casesNamed(wanted.get("case"));
  isTyping = false;
  setFilters(wanted, linked);
  if (linked.length && linked.every((item) => item.hidden)) {
    setFilters(new URLSearchParams(), linked);
    history.replaceState(null, "", `#${new URLSearchParams({ case: wanted.get("case") })}`);
  }
  aboutLink.textContent = faultsOfLink(wanted, linked).join(" ");
  aboutLink.hidden = !aboutLink.textContent;
  for (const item of cases) item.classList.toggle("linked", linked.includes(item));
  const place = history.state;
  for (const item of place ? place.open.map((at) => cases[at]) : linked) {
    if (!item || (place && item.open)) continue;
    openedBySearch.delete(item);
    item.open = true;
    showCase(item);
  }
  noteHeight();
  if (place) return scrollTo(0, place.y);
  if (linked.length === 1) linked[0].scrollIntoView();
  else if (!aboutLink.hidden || chosen().size > 0) section.scrollIntoView();
  linked[0]?.querySelector("summary").focus({ preventScroll: true });
}

// Notes the reader's place in the browser's history, for Back to return to.
function remember() {
  history.replaceState({ y: scrollY, open: cases.flatMap((item, at) => (item.open ? [at] : [])) }, "");
}

// Back undoes one choice, or one whole phrase.
function noteChoice(control) {
  const goesOn = isTyping && control === box && box.value !== "";
  if (!goesOn) remember();
  // The filters stay where they are on the screen, however short the list becomes.
  const top = Math.max(section.getBoundingClientRect().top, 0);
  section.classList.add("filtered");
  applyFilters();
  scrollBy(0, section.getBoundingClientRect().top - top);
  isTyping = control === box && box.value !== "";
  const url = `#${chosen()}`;
  if (url !== (location.hash || "#")) history[goesOn ? "replaceState" : "pushState"](null, "", url);
}

form.addEventListener("input", (event) => noteChoice(event.target));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  goToMatch();
});
form.querySelector("[aria-expanded]").addEventListener("click", ({ target }) => {
  target.setAttribute("aria-expanded", form.classList.toggle("expanded"));
});
form.addEventListener("reset", (event) => {
  event.preventDefault();
  for (const control of [...selects, box]) control.value = "";
  noteChoice(null);
});
section.addEventListener("toggle", ({ target }) => {
  if (!target.matches(".case")) return;
  // If it is not prepared by now, the browser's find has opened it, and a fold could hide the match.
  if (target.open) prepare(target, false);
  showCase(target);
}, true);
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  // A case's own link keeps the filters, so that the list stays as it is.
  const kept = link.closest(".case") ? `${chosen()}` : "";
  const url = `#${[kept, link.hash.slice(1)].filter(Boolean).join("&")}`;
  remember();
  history[url === location.hash ? "replaceState" : "pushState"](null, "", url);
  followUrl();
  if (!link.closest(".case")) form.querySelector(".chosen")?.focus({ preventScroll: true });
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === box || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  box.focus();
  box.select();
});
window.addEventListener("popstate", followUrl);
window.addEventListener("scrollend", remember);
// The browser goes to the fragment too, which takes the focus away.
window.addEventListener("load", () => {
  section.querySelector(".linked > summary")?.focus({ preventScroll: true });
});

form.hidden = false;
history.scrollRestoration = "manual";
// What is scrolled to must not end up beneath the filters.
const noteHeight = () => section.style.setProperty("--filters", `${form.offsetHeight}px`);
new ResizeObserver(noteHeight).observe(form);
followUrl();
