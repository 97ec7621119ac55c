// The URL holds the filters, the search and the linked case. The page only ever follows the URL.

const MOST_OPENED_BY_SEARCH = 20;
const section = document.querySelector("#cases");
const form = section.querySelector("form");
const selects = [...form.querySelectorAll("select")];
const box = form.elements.search;
const cases = [...section.querySelectorAll(".case")];
const byName = new Map(cases.map((item) => [new URLSearchParams(item.id).get("case"), item]));
const openedBySearch = new Set();
const highlighted = new Set();
let search = null;
let isTyping = false;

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
    unfoldAround(folded, search.pattern);
  }
  const first = search.highlight(item);
  if (!item.open) return;
  highlighted.add(item);
  if (first) [first.startContainer, first.endContainer].forEach(reveal);
}

function applyFilters() {
  const phrase = box.value.trim();
  search = phrase ? new Search(phrase) : null;
  for (const each of openedBySearch) each.open = false;
  for (const each of [openedBySearch, highlighted, highlights]) each.clear();
  for (const item of cases) item.hidden = !fits(item);
  const shown = cases.filter((item) => !item.hidden);
  for (const item of search ? shown.slice(0, MOST_OPENED_BY_SEARCH) : []) {
    if (!item.open) openedBySearch.add(item);
    item.open = true;
  }
  shown.forEach(showCase);
  const isFiltered = chosen().size > 0;
  for (const select of selects) select.classList.toggle("chosen", select.value !== "");
  section.classList.toggle("filtered", isFiltered);
  form.querySelector("output").value = `${shown.length} of ${cases.length} shown`;
  document.querySelector("#no-case").hidden = shown.length > 0;
  document.querySelector("#no-such-case").hidden = true;
}

function setFilters(wanted) {
  for (const control of [...selects, box]) control.value = wanted.get(control.name) ?? "";
  // A link to another run may name a value that this one lacks.
  for (const select of selects) if (select.selectedIndex < 0) select.value = "";
  applyFilters();
  // On a phone the row of filters scrolls, and a chosen one must not be out of sight.
  const first = form.querySelector(".chosen") ?? selects[0];
  first.parentElement.scrollLeft = first.offsetLeft;
}

function goToCase(item) {
  if (item.hidden) {
    setFilters(new URLSearchParams());
    history.replaceState(null, "", `#${item.id}`);
  }
  openedBySearch.delete(item);
  item.open = true;
  showCase(item);
  item.classList.add("linked");
  item.scrollIntoView();
  item.querySelector("summary").focus({ preventScroll: true });
}

function followUrl() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  isTyping = false;
  setFilters(wanted);
  section.querySelector(".linked")?.classList.remove("linked");
  const linked = byName.get(wanted.get("case"));
  document.querySelector("#no-such-case").hidden = !wanted.has("case") || Boolean(linked);
  if (linked) goToCase(linked);
  else if (wanted.has("case") || chosen().size > 0) section.scrollIntoView();
}

// Back undoes one choice, or one whole phrase.
function noteChoice(control) {
  applyFilters();
  if (section.getBoundingClientRect().top < 0) section.scrollIntoView();
  const wasTyping = isTyping;
  isTyping = control === box && box.value !== "";
  const [url, goesOn] = [`#${chosen()}`, wasTyping && isTyping];
  if (url !== (location.hash || "#")) history[goesOn ? "replaceState" : "pushState"](null, "", url);
}

form.addEventListener("input", (event) => noteChoice(event.target));
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", (event) => {
  event.preventDefault();
  for (const control of [...selects, box]) control.value = "";
  noteChoice(null);
});
section.addEventListener("toggle", ({ target }) => target.matches(".case") && showCase(target), true);
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  // A case's own link keeps the filters, so that the list stays as it is.
  const kept = link.closest(".case") ? `${chosen()}` : "";
  const url = `#${[kept, link.hash.slice(1)].filter(Boolean).join("&")}`;
  if (url !== location.hash) history.pushState(null, "", url);
  followUrl();
  if (!link.closest(".case")) selects[0].focus({ preventScroll: true });
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === box || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  box.focus();
  box.select();
});
window.addEventListener("popstate", followUrl);
// The browser goes to the fragment too, which takes the focus away.
window.addEventListener("load", () => {
  section.querySelector(".linked > summary")?.focus({ preventScroll: true });
});

form.hidden = false;
// What is scrolled to must not end up beneath the filters.
const noteHeight = () => section.style.setProperty("--filters", `${form.offsetHeight}px`);
new ResizeObserver(noteHeight).observe(form);
noteHeight();
followUrl();
