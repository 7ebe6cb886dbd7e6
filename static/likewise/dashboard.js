// A link to a folded section opens it: on a click, on going back, and from another page.
const unfoldTarget = (hash) => {
  const section = document.getElementById(hash.slice(1));
  if (section?.matches("details")) section.open = true;
  return section;
};
const folded = () => document.querySelectorAll("details.detail:not([open])");
const button = document.querySelector("[data-unfold-all]");

unfoldTarget(location.hash)?.scrollIntoView();
addEventListener("hashchange", () => unfoldTarget(location.hash));
document.querySelector(".contents")?.addEventListener("click", ({ target }) => {
  if (target.hash) unfoldTarget(target.hash);
});

button.addEventListener("click", () => {
  const open = folded().length > 0;
  for (const section of document.querySelectorAll("details.detail")) section.open = open;
});
// `toggle` does not bubble, so it is caught on its way down.
document.addEventListener(
  "toggle",
  () => (button.textContent = folded().length ? "Open all" : "Fold all"),
  true,
);
