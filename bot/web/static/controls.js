// The search boxes, and the button that copies a badge's Markdown.
"use strict";

// After Back, a browser shows what was last typed, and not what the list was filtered by.
addEventListener("pageshow", () => {
  for (const form of document.forms) form.reset();
});

document.addEventListener("click", async ({ target: button }) => {
  if (button.id !== "copy") return;
  // Not location.href: it may hold the password.
  const page = location.origin + location.pathname;
  const markdown = `[![${button.dataset.watch}](${new URL(button.dataset.badge, page)})](${page})`;
  try {
    await navigator.clipboard.writeText(markdown);
  } catch {
    // A page on plain HTTP has no `navigator.clipboard`.
    const field = Object.assign(document.createElement("textarea"), { value: markdown });
    button.after(field);
    field.select();
    if (!document.execCommand("copy")) return; // the field stays, to be copied by hand
    field.remove();
    button.focus();
  }
  button.textContent = "Copied";
});
