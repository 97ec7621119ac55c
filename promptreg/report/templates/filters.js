const form = document.querySelector("form");
const cases = [...document.querySelectorAll(".case")];

function applyFilters() {
  const chosen = [...form.querySelectorAll("select")].filter((select) => select.selectedIndex > 0);
  const words = form.elements.search.value.trim().toLowerCase();
  for (const item of cases) {
    item.hidden =
      chosen.some((select) => item.dataset[select.name] !== select.value) ||
      (words !== "" && !item.textContent.toLowerCase().includes(words));
  }
  const shown = cases.filter((item) => !item.hidden).length;
  form.querySelector("output").value = `${shown} of ${cases.length} shown`;
}

if (form) {
  form.hidden = false;
  form.addEventListener("input", applyFilters);
  form.addEventListener("submit", (event) => event.preventDefault());
  applyFilters();
}
