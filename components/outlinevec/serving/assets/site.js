// A key presses the button or link whose data-key it is. Every page works without this.
let leaving = false; // a second key must not act on a page that is being replaced
addEventListener("pageshow", () => (leaving = false));
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || leaving) return;
  if (event.target.closest("input, textarea, select")) return;
  const target = document.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`);
  if (!target) return;
  event.preventDefault();
  leaving = target.matches("a, button");
  target.focus();
  target.click();
});
