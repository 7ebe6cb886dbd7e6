// Counts signs that a program is answering. Only the counts are sent: never a key, nor any text.
(() => {
  const SHORTEST = 20; // characters, below which a paste or an insertion is no answer by itself
  const FASTEST_SPEECH = 40; // characters a second
  const WRITTEN = "[data-written]";
  const boxes = new Map(); // those that have had the focus: since when, and what was put in
  const counts = new Map();
  let copied = ""; // from an answer of their own, which they may move about

  const count = (name, times = 1) => counts.set(name, (counts.get(name) ?? 0) + times);
  const visit = (box) => {
    if (!boxes.has(box)) boxes.set(box, { since: performance.now(), entered: 0, isSudden: false });
    return boxes.get(box);
  };
  const onWritten = (type, listener) =>
    document.addEventListener(type, (event) => event.target.matches?.(WRITTEN) && listener(event));

  onWritten("focusin", ({ target }) => visit(target));
  for (const type of ["copy", "cut"]) {
    onWritten(type, ({ target }) => (copied = target.value.slice(target.selectionStart, target.selectionEnd)));
  }
  onWritten("beforeinput", ({ target }) => (visit(target).before = target.value.length - (target.selectionEnd - target.selectionStart)));

  // Keys, dictation and input methods all give trusted events, at a person's pace.
  onWritten("input", ({ target, isTrusted, inputType = "", data }) => {
    const box = visit(target);
    const added = Math.max(target.value.length - (box.before ?? 0), 0);
    if (!isTrusted) return;
    box.entered += added;
    if (inputType.startsWith("insertFromPaste") || inputType === "insertFromDrop") {
      if (added >= SHORTEST && data !== copied) count("pasted_text");
    } else if (inputType === "insertText" && added >= SHORTEST) {
      box.isSudden ||= added > (FASTEST_SPEECH * (performance.now() - box.since)) / 1000;
    }
  });
  onWritten("dragstart", ({ dataTransfer }) => (copied = dataTransfer.getData("text")));

  document.addEventListener("visibilitychange", () => {
    if (document.hidden && boxes.size) count("left_tab");
  });

  // Unlike `submit`, this also fires when a script sends the form. A page that came back with an
  // error holds the counts so far.
  document.addEventListener("formdata", ({ target: form, formData }) => {
    const all = new Map(counts);
    const add = (name, times) => all.set(name, (all.get(name) ?? 0) + times);
    for (const [, name, times] of form.elements._signals.value.matchAll(/(\w+)=(\d+)/g)) add(name, Number(times));
    for (const field of form.querySelectorAll(WRITTEN)) {
      const { entered = 0, isSudden } = boxes.get(field) ?? {};
      if (isSudden || field.value.length - field.defaultValue.length - entered >= SHORTEST) add("untyped_text", 1);
    }
    if (navigator.webdriver) all.set("automated_browser", 1);
    formData.set("_signals", [...all].map((pair) => pair.join("=")).join(" "));
  });
})();
