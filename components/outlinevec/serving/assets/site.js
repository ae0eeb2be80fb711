// Keys, marks without a reload, and dropping a file. Every page works without this.
let leaving = false; // a second key must not act on a page that is being replaced
const all = (selector) => [...document.querySelectorAll(selector)];
const stepOf = (element) => element?.closest("[data-step]");

addEventListener("pageshow", () => (leaving = false));

// J and K move among the elements with data-step. Any other key presses the element whose
// data-key it is, and one inside a step only while that step has the focus.
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || leaving) return;
  if (event.key === "Escape") return event.target.blur();
  if (event.target.closest("input, textarea, select")) return;
  const key = event.key.toLowerCase(), steps = all("[data-step]"), step = stepOf(event.target);
  if (steps.length && (key === "j" || key === "k")) {
    const at = steps.indexOf(step ?? document.querySelector(".chosen"));
    const next = steps[at + (key === "j" ? 1 : -1)];
    (next?.querySelector("h2 a") ?? next)?.focus({ preventScroll: true });
    return next?.scrollIntoView({ block: "nearest" });
  }
  const target = all(`[data-key="${CSS.escape(key)}"]`).find((one) => !stepOf(one) || stepOf(one) === step);
  if (!target) return;
  event.preventDefault();
  leaving = target.matches("a, button") && !stepOf(target);
  if (!stepOf(target)) target.focus();
  target.click();
  target.select?.();
});

// The sentence with the focus shows its governors and tags, and the address follows it.
addEventListener("focusin", ({ target }) => {
  const sentence = target.closest("[data-at]"), address = new URL(location);
  if (!sentence) return;
  document.querySelector(".chosen")?.classList.remove("chosen");
  sentence.classList.add("chosen");
  address.searchParams.set("at", sentence.dataset.at);
  address.hash = sentence.id;
  history.replaceState(null, "", address);
});

// A mark that is stored is answered with a redirect. Any other is sent again, to show the reason.
addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (form.matches(".drop")) form.querySelector("[role=status]").textContent = "Reading it…";
  if (!form.matches(".verdict") || form.dataset.failed) return;
  event.preventDefault();
  const body = new URLSearchParams(new FormData(form, submitter));
  const answer = await fetch(form.action, { method: "POST", body, redirect: "manual" }).catch(() => null);
  if (answer?.type !== "opaqueredirect") {
    form.dataset.failed = "yes";
    return form.requestSubmit(submitter);
  }
  for (const button of form.querySelectorAll("button")) button.setAttribute("aria-pressed", button === submitter);
});

// An address names only the filters that are set.
addEventListener("formdata", ({ target, formData }) => {
  if (target.method !== "get") return;
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

// A file may be dropped anywhere on a page that has the form for one.
function send(input) {
  const isLarge = input.files[0]?.size > input.dataset.most;
  input.setCustomValidity(isLarge ? `That file is over ${input.dataset.most / 2 ** 20} MB.` : "");
  input.form.requestSubmit();
}
addEventListener("change", ({ target }) => target.type === "file" && send(target));
for (const kind of ["dragover", "drop"]) {
  addEventListener(kind, (event) => {
    const input = document.querySelector("input[type=file]");
    if (!input || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if (kind === "dragover") return;
    input.files = event.dataTransfer.files;
    send(input);
  });
}
