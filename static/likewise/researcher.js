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

// <button data-confirm="question"> asks before it submits.
document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// The second half of a double click would cancel the page that the first is waiting for.
addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.method !== "post") return;
  if (event.timeStamp - form.dataset.sentAt < 700) event.preventDefault();
  else form.dataset.sentAt = event.timeStamp;
});

// Back may bring a page out of the browser's memory with a choice that the page was not made for.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  for (const option of document.querySelectorAll("[data-reload] option")) {
    option.selected = option.defaultSelected;
  }
});

// <select data-reload> reopens the page with all that its form holds, for forms whose other fields
// depend on it. `changed` tells the server that a box missing from the query was unticked.
document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-reload]")) return;
  const entries = [...new FormData(target.form)];
  const query = new URLSearchParams(
    entries.filter(([name, value]) => typeof value === "string" && name !== "csrfmiddlewaretoken"),
  );
  query.set("changed", target.name);
  if (target.form.querySelector("details[open]")) query.set("unfolded", "true");
  location.replace(`?${query}`);
});
