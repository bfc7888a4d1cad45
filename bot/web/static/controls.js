// The search boxes, the buttons that copy, and the keys of the grid.
"use strict";

// After Back, a browser shows what was last typed, and not what the list was filtered by.
addEventListener("pageshow", () => {
  for (const form of document.forms) form.reset();
});

function badgeMarkdown({ watch, badge }) {
  // Not location.href: it may hold the password.
  const page = location.origin + location.pathname;
  return `[![${watch}](${new URL(badge, page)})](${page})`;
}

document.addEventListener("click", async ({ target: button }) => {
  if (!button.matches("#copy, .copy")) return;
  const text = button.id ? badgeMarkdown(button.dataset) : button.previousElementSibling.textContent;
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // A page on plain HTTP has no `navigator.clipboard`.
    const field = Object.assign(document.createElement("textarea"), { value: text });
    button.after(field);
    field.select();
    if (!document.execCommand("copy")) return; // the field stays, to be copied by hand
    field.remove();
    button.focus();
  }
  button.textContent = "Copied";
});

// The grid of jobs is one tab stop. An arrow key moves to the next cell that has a link.
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };
document.addEventListener("keydown", (event) => {
  const table = event.target.closest("#grid")?.querySelector("table");
  if (!table || !ARROWS[event.key] || event.altKey || event.metaKey) return;
  event.preventDefault();
  const from = event.target.closest("td");
  if (!from) return table.querySelector(".whole td:last-child a")?.focus();
  const [down, right] = ARROWS[event.key];
  for (let steps = 1; ; steps++) {
    const cell = table.rows[from.parentNode.rowIndex + steps * down]?.cells[from.cellIndex + steps * right];
    if (!cell || cell.querySelector("a")) return cell?.querySelector("a").focus();
  }
});
