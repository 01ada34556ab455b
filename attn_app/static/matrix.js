// A matrix of ordinary inputs. Labels may be a visitor's words, so they only become textContent.
export default function ({ parentElement, data, setTriggerValue }) {
  const { values, rows, columns, label, tone, ticks, limit, complaint } = data;
  const layout = JSON.stringify([values.length, values[0].length, rows, columns, label]);
  let box = parentElement.querySelector(".matrix");
  if (box?.dataset.layout !== layout) {
    box?.remove();
    box = add(parentElement, "div", { className: "matrix" });
    box.dataset.layout = layout;
    box.style.setProperty("--tone", `var(--st-${tone})`);
    const table = add(box, "table");
    const caption = add(table, "caption");
    label.split(/_(\w)/).forEach((textContent, at) => add(caption, at % 2 ? "sub" : "span", { textContent }));
    if (columns.length) {
      const head = add(table, "tr");
      if (rows.length) add(head, "td");
      for (const name of columns) add(head, "th", { textContent: name, title: name, scope: "col" });
    }
    values.forEach((row, i) => {
      const line = add(table, "tr");
      if (rows.length) add(line, "th", { textContent: rows[i], title: rows[i], scope: "row" });
      row.forEach((_, j) => add(add(line, "td"), "input", {
        type: ticks ? "checkbox" : "number",
        step: "any",
        ariaLabel: `${label}: ${rows[i] ?? i + 1}, ${columns[j] ?? j + 1}`,
      }));
    });
    add(box, "p", { role: "status" });
  }

  const inputs = [...box.querySelectorAll("input")];
  const numbers = values.flat();
  const show = (input, value) => {
    input.checked = value !== 0;
    input.value = Math.round(value * 100) / 100;
  };
  inputs.forEach((input, at) => {
    if (ticks || input !== parentElement.activeElement) show(input, numbers[at]);
    input.onchange = () => {
      const typed = ticks ? Number(input.checked) : input.valueAsNumber;
      numbers[at] = Math.max(-limit, Math.min(limit, typed || 0));
      box.querySelector("p").textContent = numbers[at] === typed ? "" : complaint;
      if (numbers[at] !== typed) show(input, numbers[at]);
      setTriggerValue("edit", numbers.map((x) => +x.toPrecision(6)).join("_"));
    };
  });
}

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}
