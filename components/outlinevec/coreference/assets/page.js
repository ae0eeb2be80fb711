const members = document.querySelectorAll("[data-chain]");
let chosen = null;

function choose(chain) {
  chosen = chain;
  for (const member of members) {
    const isChosen = member.dataset.chain === chain;
    member.classList.toggle("dimmed", chain !== null && !isChosen);
    if (member.matches("button")) member.setAttribute("aria-pressed", isChosen);
  }
}

document.addEventListener("click", (event) => {
  const chain = event.target.closest("[data-chain]")?.dataset.chain;
  if (chain !== undefined) choose(chain === chosen ? null : chain);
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") choose(null);
});
