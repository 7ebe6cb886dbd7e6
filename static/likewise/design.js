// <button data-add-row="prefix"> adds a blank row to the Django formset with that prefix.
document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-add-row]");
  if (!button) return;
  const total = button.form.elements[`${button.dataset.addRow}-TOTAL_FORMS`];
  const rows = document.getElementById("rows");
  const blank = document.getElementById("blank-row").innerHTML;
  rows.insertAdjacentHTML("beforeend", blank.replaceAll("__prefix__", total.value++));
  rows.lastElementChild.querySelector("input, select").focus();
});

// <button data-insert-into="id"> types its own text at the cursor of that field.
document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-insert-into]");
  if (!button) return;
  const field = document.getElementById(button.dataset.insertInto);
  field.setRangeText(button.textContent, field.selectionStart, field.selectionEnd, "end");
  field.focus();
  field.dispatchEvent(new Event("input", { bubbles: true }));
});

// <input data-recruiter="name"> is shown only while that recruiter is chosen.
function showRecruitersSettings() {
  for (const input of document.querySelectorAll("[data-recruiter]")) {
    input.closest(".field").hidden = input.dataset.recruiter !== input.form.elements.recruiter.value;
  }
}
document.addEventListener("change", showRecruitersSettings);
showRecruitersSettings();
