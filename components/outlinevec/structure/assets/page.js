"use strict";
const main = document.querySelector("main");
const panel = document.getElementById("governors");
const quote = document.getElementById("chosen");
const none = document.getElementById("none");
let chosen = null;
let lit = [];

function clear() {
  chosen?.removeAttribute("aria-selected");
  for (const sentence of lit) {
    sentence.classList.remove("lit");
    delete sentence.dataset.kind;
    delete sentence.dataset.kinds;
  }
  chosen = null;
  lit = [];
  panel.replaceChildren();
  quote.hidden = none.hidden = true;
}

function light(sentence, kind) {
  const kinds = sentence.dataset.kinds;
  sentence.classList.add("lit");
  sentence.dataset.kind ??= kind;
  sentence.dataset.kinds = kinds ? `${kinds} ${kind}` : kind;
  lit.push(sentence);
}

// A document's text only ever reaches the page through textContent.
function describe(kind, text, sentence) {
  const item = document.createElement("li");
  const label = document.createElement("b");
  const body = document.createElement(sentence ? "button" : "span");
  item.dataset.kind = label.textContent = kind;
  body.textContent = text;
  body.dir = "auto";
  if (sentence) body.addEventListener("click", () => sentence.scrollIntoView({ block: "center" }));
  item.append(label, body);
  panel.append(item);
}

function choose(sentence) {
  if (!sentence || sentence === chosen) return;
  clear();
  chosen = sentence;
  // Tab stops once in each document, at the sentence last chosen there.
  sentence.parentElement.querySelector('[tabindex="0"]').tabIndex = -1;
  sentence.tabIndex = 0;
  sentence.setAttribute("aria-selected", "true");
  const governors = JSON.parse(sentence.dataset.governors);
  for (const [kind, where] of governors) {
    const governor = typeof where === "number" ? sentence.parentElement.children[where] : null;
    if (governor) light(governor, kind);
    describe(kind, governor ? governor.textContent : where, governor);
  }
  quote.textContent = sentence.textContent;
  quote.hidden = false;
  none.hidden = governors.length > 0;
}

for (const type of ["focusin", "click"]) {
  main.addEventListener(type, (event) => choose(event.target.closest(".sentence")));
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") clear();
  const sentence = event.target.closest(".sentence");
  const next = sentence && {
    ArrowDown: sentence.nextElementSibling,
    ArrowUp: sentence.previousElementSibling,
    Home: sentence.parentElement.firstElementChild,
    End: sentence.parentElement.lastElementChild,
    Enter: sentence,
    " ": sentence,
  }[event.key];
  if (next) {
    event.preventDefault();
    next.focus();
    choose(next);
  }
});
