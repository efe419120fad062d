// Repairs to the theme, for every page. A plain script, since modules are blocked on file://.
(() => {
  "use strict";

  const SMALLEST_FORMULA = 0.7;
  const TABLES = ".rb-table, .pst-scrollable-table-container";
  const SCROLLERS = "pre, table, div:not(td *, th *), div.math mjx-container";

  // Below its full size a formula is still better read whole than scrolled.
  function fitFormula(box) {
    const formula = box.querySelector("mjx-math");
    if (!formula || !box.clientWidth) return;
    formula.style.fontSize = "";
    const room = (box.matches("span") ? box : formula.parentElement).clientWidth;
    const width = formula.getBoundingClientRect().width;
    if (width > room + 1) {
      formula.style.fontSize = `${Math.max((room - 2) / width, SMALLEST_FORMULA)}em`;
    }
  }

  function fitTable(box) {
    box.classList.remove("rb-tight");
    box.classList.toggle("rb-tight", box.scrollWidth > box.clientWidth);
  }

  // Phones and Macs hide scroll bars, so a box that holds more has to say so itself.
  function markScroller(box) {
    const hidden = box.scrollWidth - box.clientWidth;
    const scrolls = hidden > 1 && /auto|scroll/.test(getComputedStyle(box).overflowX);
    box.classList.toggle("rb-more-left", scrolls && box.scrollLeft > 1);
    box.classList.toggle("rb-more-right", scrolls && box.scrollLeft < hidden - 1);
    const hint = box.nextElementSibling?.matches(".rb-scroll-hint") && box.nextElementSibling;
    if (hint && !scrolls) hint.remove();
    if (!hint && scrolls && !box.matches("pre")) {
      box.insertAdjacentHTML("afterend", '<p class="rb-scroll-hint">Scroll sideways for more →</p>');
    }
    if (scrolls) box.tabIndex = 0;
    // Row names stay in view, unless they would leave no room for the rest.
    const names = box.matches(TABLES) && box.querySelector("tbody tr > :first-child");
    box.classList.toggle("rb-sticky", scrolls && !!names && names.offsetWidth < box.clientWidth * 0.6);
  }

  function keepInView(article) {
    const update = () => {
      article.querySelectorAll(".math").forEach(fitFormula);
      article.querySelectorAll(TABLES).forEach(fitTable);
      article.querySelectorAll(SCROLLERS).forEach(markScroller);
    };
    // The article changes size with the window, and whenever something in it is unfolded.
    new ResizeObserver(() => requestAnimationFrame(update)).observe(article);
    article.addEventListener("scroll", (event) => markScroller(event.target), true);
    window.MathJax?.startup?.promise?.then(() => document.fonts.ready).then(update);
  }

  function enlargeFigures(article) {
    const viewer = document.createElement("dialog");
    viewer.className = "rb-viewer";
    viewer.ariaLabel = "Enlarged figure";
    viewer.innerHTML = '<button type="button">Close</button><div tabindex="0"></div>';
    viewer.addEventListener("click", () => viewer.close());
    document.body.append(viewer);
    for (const image of article.querySelectorAll("figure img, .cell_output img")) {
      const button = document.createElement("button");
      button.type = "button";
      button.className = "rb-enlarge";
      // Sphinx links a scaled image to its own file, which the viewer replaces.
      (image.closest("a.image-reference") ?? image).replaceWith(button);
      button.append(image);
      button.insertAdjacentHTML("beforeend", "<span>Enlarge</span>");
      button.addEventListener("click", () => {
        const copy = Object.assign(new Image(), { src: image.src, alt: image.alt });
        viewer.lastChild.replaceChildren(copy);
        viewer.showModal();
      });
    }
  }

  // A solution's title links to the exercise just above it. As a toggle it should do one thing.
  function unlinkToggles(article) {
    for (const link of article.querySelectorAll(".solution.dropdown > .admonition-title a")) {
      link.replaceWith(...link.childNodes);
    }
  }

  const linkTarget = () => document.getElementById(decodeURIComponent(location.hash.slice(1)));

  // A search's hit, or any other link, may lead to something that is folded away.
  function unfoldTarget() {
    const folded = linkTarget()?.closest(".toggle-hidden");
    if (!folded) return;
    folded.querySelector(".admonition-title").click();
    linkTarget().scrollIntoView();
  }

  // Or the words that were sought, which Sphinx's search has stored, may be only in a folded cell.
  function unfoldHits() {
    const target = linkTarget();
    if (!target) return;
    const words = localStorage.getItem("sphinx_highlight_terms")?.split(" ") ?? [];
    localStorage.removeItem("sphinx_highlight_terms");
    const cells = [...target.querySelectorAll("details")];
    for (const word of words.filter((word) => !target.innerText.toLowerCase().includes(word))) {
      const cell = cells.find((cell) => cell.textContent.toLowerCase().includes(word));
      if (cell) cell.open = true;
    }
  }

  // The theme closes a drawer only by leaving the page, which a link to a section does not do.
  function closeDrawerAfterLink(event) {
    if (event.target.closest("a[href]")) event.target.closest("dialog")?.close();
  }

  // Browsers show a linked file on disk instead of saving it, so the page carries its own source.
  function saveSource() {
    const link = document.querySelector(".btn-download-source-button");
    const source = document.getElementById("rb-source");
    if (!link || !source) return;
    const { name, text } = JSON.parse(source.textContent);
    link.href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
    link.download = name;
    link.removeAttribute("target");
  }

  // Deferred, so this runs when the page is parsed.
  saveSource();
  document.addEventListener("click", closeDrawerAfterLink);
  window.addEventListener("hashchange", unfoldTarget);
  window.addEventListener("load", () => {
    const article = document.querySelector(".bd-article");
    if (!article) return;
    unlinkToggles(article);
    enlargeFigures(article);
    keepInView(article);
    unfoldTarget();
    unfoldHits();
  });
})();
