const buttons = document.querySelectorAll("button");
let turn = 0;

function choose(chosen) {
  turn = chosen?.ariaPressed === "true" ? turn + 1 : 0;
  const evidence = (chosen?.dataset.evidence.split(" ") ?? []).map((n) => document.getElementById(`s${n}`));
  for (const button of buttons) button.ariaPressed = String(button === chosen);
  for (const line of document.querySelectorAll("main p")) line.classList.toggle("chosen", evidence.includes(line));
  document.querySelector("main").classList.toggle("choosing", Boolean(chosen));
  evidence[turn % evidence.length]?.scrollIntoView({ block: "center" });
}

for (const button of buttons) button.addEventListener("click", () => choose(button));
addEventListener("keydown", (event) => event.key === "Escape" && choose());
