// This runs before reveal.js starts. It holds answers back, and lays the deck out for the screen.
(() => {
  const slides = [...document.querySelectorAll(".slides section:not(:has(section))")];
  const isQuestion = (part) => part.matches("p") && part.textContent.trim().endsWith("?");
  const partsOf = (slide) => [...slide.children].filter((part) => !part.matches(".notes"));

  for (const part of slides.flatMap(partsOf).filter(isQuestion)) part.classList.add("question");

  function forTheRoom(slide) {
    let asked = 0;
    for (const part of partsOf(slide)) {
      if (asked) {
        part.classList.add("fragment");
        part.dataset.fragmentIndex = asked;
      }
      if (isQuestion(part)) asked += 1;
    }
    // A tall figure needs the slide's whole height, so the words go beside it.
    const figure = slide.querySelector("img");
    figure?.decode().then(() => {
      const { naturalWidth: width, naturalHeight: height } = figure;
      if (width / height > 1.7) return;
      const ENOUGH = 1.12; // by which the book's 9-point labels pass 18 px
      slide.classList.add("beside");
      slide.style.setProperty("--figure-width", `${Math.min(1110, width * Math.min(ENOUGH, 714 / height))}px`);
    });
  }

  function fold(title, parts) {
    if (!parts.length) return;
    const details = document.createElement("details");
    parts[0].before(details);
    details.append(Object.assign(document.createElement("summary"), { textContent: title }), ...parts);
  }

  function forAPhone(slide) {
    const parts = partsOf(slide);
    const question = parts.findIndex(isQuestion);
    if (question >= 0) fold("Answer", parts.slice(question + 1));
    fold("Notes", [...slide.querySelectorAll(".notes")]);
    // A figure keeps its labels legible, and scrolls sideways. A tap shows all of it.
    for (const figure of slide.querySelectorAll("img")) {
      const box = Object.assign(document.createElement("div"), { className: "wide", tabIndex: 0 });
      figure.replaceWith(box);
      box.append(figure);
      box.addEventListener("click", () => box.classList.toggle("whole"));
    }
  }

  // The speaker's view has small frames, and they and the printed deck have a query.
  if (!location.search && matchMedia("(max-width: 700px), (max-height: 450px)").matches) {
    Reveal.initialize = () => {};
    document.querySelector(".reveal").className = "reading";
    for (const meta of document.querySelectorAll("meta[name=viewport]")) meta.content = "width=device-width, initial-scale=1";
    slides.forEach(forAPhone);
  } else {
    slides.forEach(forTheRoom);
  }
})();
