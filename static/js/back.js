// A task's link to its board leads to the board as this tab left it: see board.js.
document.addEventListener("click", ({ target }) => {
  const link = target.closest("#to-board");
  const address = link && new URL(link.href);
  const name = `board:${address?.searchParams.get("workflow")}`;
  const left = link && JSON.parse(sessionStorage.getItem(name));
  if (!left) return;
  const cards = address.searchParams.getAll("card");
  for (const [key, value] of new URLSearchParams(left.query)) {
    if (key !== "card") address.searchParams.set(key, value);
    else if (!cards.includes(value)) address.searchParams.append(key, value);
  }
  link.href = address;
  sessionStorage.setItem(name, JSON.stringify({ ...left, returning: true }));
});
