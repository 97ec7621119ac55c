// A table that is too wide for the screen puts each row's cells below one another, with labels.

const tables = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (`${target.clientWidth}` === target.dataset.width) continue;
    target.dataset.width = target.clientWidth;
    requestAnimationFrame(() => fitTable(target));
  }
});

function fitTable(holder) {
  const table = holder.querySelector("table");
  table.classList.remove("stacked");
  if (holder.scrollWidth <= holder.clientWidth) return;
  table.classList.add("stacked");
  const labels = table.rows[0].cells;
  for (const cell of table.querySelectorAll("td")) cell.dataset.label = labels[cell.cellIndex].textContent;
}

document.querySelectorAll(".scroll").forEach((holder) => tables.observe(holder));
