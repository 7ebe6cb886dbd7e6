// A page is not sent until all its pictures have arrived, so that nobody answers blind.
document.addEventListener("DOMContentLoaded", () => {
  const notice = document.querySelector(".picture-failed");
  const pictures = [...document.querySelectorAll("img.picture")];
  const missing = () => pictures.filter((picture) => !(picture.complete && picture.naturalWidth));
  const failed = () => missing().filter((picture) => picture.complete);
  const retry = () => failed().forEach((picture) => picture.setAttribute("src", picture.src));

  for (const picture of pictures) {
    picture.addEventListener("error", () => (notice.hidden = false));
    picture.addEventListener("load", () => (notice.hidden ||= !missing().length));
  }
  notice.hidden = !failed().length;
  notice.querySelector("button").addEventListener("click", retry);

  document.addEventListener("submit", (event) => {
    if (!missing().length) return;
    event.preventDefault();
    notice.hidden = false;
    notice.querySelector("button").focus();
  });
});
