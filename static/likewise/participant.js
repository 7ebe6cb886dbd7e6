// Number keys answer one question after another, and Enter goes on. The pages work without this.
document.documentElement.classList.add("with-keys");

const isAnswered = (question) => question.querySelector(":checked");

function answer(number) {
  const questions = [...document.querySelectorAll("fieldset")];
  const question = document.activeElement.closest("fieldset") ?? questions.find((q) => !isAnswered(q));
  const option = question?.querySelectorAll("input")[number - 1];
  if (!option) return;
  option.checked = true;
  const next = questions[questions.indexOf(question) + 1];
  (next ? isAnswered(next) ?? next.querySelector("input") : option).focus();
}

// A click answers a question too, so the next number key belongs to the question after it.
document.addEventListener("click", ({ target, detail }) => {
  if (detail && target.closest("fieldset label")) setTimeout(() => document.activeElement.blur());
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const form = document.querySelector("form:has([name=_page])");
  if (!form || event.altKey || event.ctrlKey || event.metaKey || target.matches("[type=text]")) return;
  if (/^[1-9]$/.test(key)) {
    if (!event.repeat) answer(Number(key));
  } else if (key === "Enter" && !target.matches("a, button")) {
    event.preventDefault();
    if (!event.repeat) form.requestSubmit();
  }
});
