// <button data-copy="id"> copies the text of the element with that id.
document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  const source = document.getElementById(button.dataset.copy);
  await navigator.clipboard.writeText(source.value ?? source.textContent);
  const label = button.textContent;
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = label), 1500);
});

// <select data-reload> reopens the page with its choice, for forms whose other fields depend on it.
document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-reload]")) return;
  const query = new URLSearchParams(location.search);
  query.set(target.name, target.value);
  location.search = query;
});
