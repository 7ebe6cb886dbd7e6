// Sliders, follow-up questions, and keys that answer one question after another. The pages work without this.
document.documentElement.classList.add("with-keys");

const SECOND_DIGIT_MS = 1000;
const DRAG_PIXELS = 16; // sideways, beyond which a finger is no longer starting to scroll
let last = null; // the question that a key has just answered, which a second digit may refine
let reached = null; // the question that the keyboard has been moved to, which the next key is for

const BOX = "[type=text], textarea";
const isAnswered = (question) =>
  question.querySelector("input:checked") ||
  [...question.querySelectorAll(`${BOX}, select`)].some((field) => field.value);

// In the page's order, so that hiding one hides those that follow from it.
function showFollowUps() {
  for (const followUp of document.querySelectorAll(".conditional")) {
    const given = new FormData(followUp.form);
    const triggers = followUp.dataset.after.trim().split(" ").map((pair) => pair.split("="));
    followUp.hidden = followUp.disabled = !triggers.some(([name, value]) => given.get(name) === value);
  }
}

// “None of these” and the other boxes rule each other out.
function keepApart(box) {
  const clashing = "exclusive" in box.dataset ? "[type=checkbox]" : "[data-exclusive]";
  for (const other of box.closest(".question").querySelectorAll(clashing)) {
    if (box.checked && other !== box) other.checked = false;
  }
}

// Only the box is sent. Its slider has no handle until there is an answer, so it suggests none.
function joinSlider(slider) {
  const box = slider.closest(".question").querySelector(BOX);
  const follow = () => {
    const number = parseFloat(box.value.replace(",", "."));
    const isSet = number >= Number(slider.min) && number <= Number(slider.max);
    slider.classList.toggle("unset", !isSet);
    slider.setAttribute("aria-valuetext", isSet ? box.value : slider.dataset.unset);
    if (isSet) slider.value = number;
  };
  const lead = () => {
    box.value = slider.value.replace(".", slider.dataset.point);
    follow();
  };
  // A finger moves the handle as it lands, before the browser knows whether it means to scroll.
  // So it answers only once it drags or lifts, and a scroll puts the handle back.
  let landedAt = null;
  const settle = (outcome) => {
    if (landedAt === null) return;
    landedAt = null;
    outcome();
  };
  slider.addEventListener("pointerdown", (event) => {
    landedAt = event.pointerType === "mouse" ? null : event.clientX;
  });
  slider.addEventListener("pointermove", (event) => {
    if (Math.abs(event.clientX - landedAt) > DRAG_PIXELS) settle(lead);
  });
  slider.addEventListener("pointerup", () => settle(lead));
  slider.addEventListener("pointercancel", () => settle(follow));
  slider.addEventListener("input", () => landedAt === null && lead());
  slider.addEventListener("click", lead); // in the very middle, it changes no value
  box.addEventListener("input", follow);
  follow();
}

// An option's key is its place, unless the labels count from another number, as 0 to 10 does.
// Where they are numbers that no counting gives, such as 20% or −3, a key would mislead.
function giveKeys(question) {
  const labels = [...question.querySelectorAll(".options > label:not([data-key]):has([type=radio])")];
  const numbers = labels.map((label) => parseFloat(label.textContent.replace(/[−–]/, "-")));
  const starts = new Set(numbers.map((number, place) => number - place).filter(Number.isFinite));
  const [start = 1, ...others] = starts;
  if (others.length || start < 0 || !Number.isInteger(start)) return;
  labels.forEach((label, place) => {
    const key = (label.dataset.key = start + place);
    const isInLabel = numbers[place] === key || label.textContent.includes(`(${key})`);
    label.classList.toggle("shows-key", !isInLabel);
  });
}

function choose(question, key) {
  const option = question.querySelector(`[data-key="${key}"] input`);
  if (option) option.checked = true;
  showFollowUps();
  return option;
}

// A key goes to the question that the keyboard was moved to, or else to one that has no answer.
function answer(event) {
  const isQuick = last && event.timeStamp - last.time < SECOND_DIGIT_MS;
  const refined = isQuick && choose(last.question, last.key + event.key);
  last = refined ? { ...last, key: last.key + event.key, time: event.timeStamp } : null;
  if (refined) return event.preventDefault();
  if (event.target.matches(`${BOX}, select`)) return;

  const open = () =>
    [...document.querySelectorAll(".question:not([hidden] *)")].filter((one) => !isAnswered(one));
  const question = reached ?? open().find((one) => one.contains(event.target)) ?? open()[0];
  if (!question) return;
  const box = !question.querySelector(".options") && question.querySelector(BOX);
  if (box) return box.value || box.focus(); // an empty one then takes the digit
  const option = choose(question, event.key);
  if (!option) return reached || enter(question);
  event.preventDefault();
  option.focus();
  const next = open().find((one) => question.compareDocumentPosition(one) & Node.DOCUMENT_POSITION_FOLLOWING);
  enter(option.closest(".specifies")?.nextElementSibling ?? next);
  last = { question, key: event.key, time: event.timeStamp };
  reached = null;
}

const enter = (question) => question?.querySelector("input, textarea, select").focus();

document.addEventListener("focusin", ({ target }) => {
  reached = target.matches(":focus-visible") ? target.closest(".question") : null;
  last = null;
});
document.addEventListener("change", ({ target }) => {
  if (target.matches(".several [type=checkbox]")) keepApart(target);
  showFollowUps();
});
document.addEventListener("pointerdown", () => (reached = last = null));

// A page that the browser kept whole for Back may have been answered since.
addEventListener("pageshow", (event) => {
  if (event.persisted && document.querySelector("[name=_page]")) location.replace(location.pathname);
});

document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll(".question").forEach(giveKeys);
  showFollowUps();
  document.querySelectorAll("[type=range]").forEach(joinSlider);
  // Back and Reload then fetch the current page, and do not send the form again.
  if ("posted" in document.body.dataset) history.replaceState(null, "", location.href);
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const form = document.querySelector("form:has([name=_page])");
  if (!form || event.altKey || event.ctrlKey || event.metaKey) return;
  if (/^[0-9]$/.test(key)) {
    if (!event.repeat) answer(event);
  } else if (key === "Enter" && !target.matches(`a, button, summary, ${BOX}`)) {
    event.preventDefault();
    if (!event.repeat) form.requestSubmit();
  }
});
