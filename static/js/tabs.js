// Tabs are links to the same page. With a script they switch at once, and the address follows.
document.addEventListener("click", (event) => {
  const chosen = event.target.closest("[data-tab]");
  if (!chosen) return;
  event.preventDefault();
  const { tab } = chosen.dataset;
  for (const link of chosen.parentElement.children) link.ariaCurrent = link === chosen;
  for (const panel of document.querySelectorAll("[data-panel]")) {
    panel.toggleAttribute("data-shown", panel.dataset.panel === tab);
  }
  const address = new URL(location);
  address.searchParams.set(chosen.parentElement.dataset.tabs, tab);
  history.replaceState(null, "", address);
});

document.querySelector("[data-tab][aria-current=true]")?.scrollIntoView({ block: "nearest", inline: "center" });
