// Draws each chart with the function of KINDS that its data-kind names, and lets tables be sorted.
"use strict";
for (const element of document.querySelectorAll(".chart")) {
  const data = JSON.parse(element.nextElementSibling.textContent);
  const chart = echarts.init(element);
  const draw = () => {
    const option = KINDS[element.dataset.kind](data, element, chart);
    chart.resize();
    chart.setOption({ animation: false, ...option }, true);
  };
  draw();
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  new ResizeObserver(() => element.clientWidth !== chart.getWidth() && requestAnimationFrame(draw)).observe(element);
}

const SIZES = new Map([...UNITS.ns, ...UNITS.bytes].map(([size, name]) => [name, size]));
const figure = (text) => {
  const found = text.replaceAll(",", "").match(/([-+]?[\d.]+)( [A-Za-z]+)?/);
  return found ? parseFloat(found[1]) * (SIZES.get(found[2]) ?? 1) : -Number.MAX_VALUE;
};
const collator = new Intl.Collator("en", { numeric: true });

// Figures start with the largest, and names with the first.
for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => {
    const numeric = heading.classList.contains("right");
    const descending = heading.ariaSort ? heading.ariaSort === "ascending" : numeric;
    const body = heading.closest("table").tBodies[0];
    const rows = [...body.rows].map((row) => [row.cells[heading.cellIndex].textContent, row]);
    rows.sort(([a], [b]) => (descending ? -1 : 1) * (numeric ? figure(a) - figure(b) : collator.compare(a, b)));
    body.append(...rows.map(([, row]) => row));
    for (const other of heading.parentElement.cells) other.ariaSort = null;
    heading.ariaSort = descending ? "descending" : "ascending";
  });
}
