// Gather a built site's pages into book.html. `gather` and `number` are called from Python.
"use strict";

const WIDTHS = "table, div.math mjx-math";
const SMALLEST = 0.6;

const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const template = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function load(element) {
  return new Promise((resolve, reject) => {
    element.onload = resolve;
    element.onerror = () => reject(new Error(`${element.src ?? element.href} is missing`));
    document.head.append(element);
  });
}

async function read(url) {
  const text = await (await fetch(url)).text();
  return { url, page: new DOMParser().parseFromString(text, "text/html") };
}

// The front page, and then each page that the one before calls next.
async function readInOrder(front) {
  const pages = [];
  for (let url = front; url; ) {
    pages.push(await read(url));
    const next = one("link[rel=next]", pages.at(-1).page);
    url = next && new URL(next.getAttribute("href"), url).href;
  }
  return pages;
}

// The title of each part, by the address of its first page.
function partsOf({ url, page }) {
  const starts = all(".bd-links .caption", page).map((caption) => {
    const first = one("a.internal", caption.nextElementSibling);
    return [first && new URL(first.getAttribute("href"), url).href, caption.textContent.trim()];
  });
  return new Map(starts);
}

// Paper has no toggles: folded code is left out, and anything else that is folded is laid open.
function unfold(article) {
  all(".rb-widget", article).forEach((widget) => widget.replaceWith(template("widget")));
  const dead = "script, button, p:has(a[download]), .headerlink, .toctree-wrapper, .viewcode-link";
  const folded = "details.hide > summary, details.hide .cell_input";
  all(`${dead}, ${folded}`, article).forEach((element) => element.remove());
  for (const summary of all("summary", article)) {
    summary.replaceWith(make("div", { className: "rubric" }, ...summary.childNodes));
  }
  all("details", article).forEach((details) => details.replaceWith(...details.childNodes));
  for (const cell of all(".cell", article)) {
    if (!cell.textContent.trim() && !one("img, svg", cell)) cell.remove();
  }
}

// Ids repeat from page to page, and a PDF's names are best kept plain, so each gets a number.
const names = new Map();
function nameOf(url, id) {
  const key = `${url.split("#")[0]}#${id}`;
  if (!names.has(key)) names.set(key, `place-${names.size}`);
  return names.get(key);
}

function rename(article, url) {
  article.id = nameOf(url, "");
  all("[id]:not(svg *)", article).forEach((element) => (element.id = nameOf(url, element.id)));
  all("img", article).forEach((image) => (image.src = new URL(image.getAttribute("src"), url)));
  for (const link of all("a[href]", article)) {
    const to = new URL(link.getAttribute("href"), url);
    if (["file:", "data:"].includes(to.protocol)) {
      link.href = `#${nameOf(to.href, decodeURI(to.hash.slice(1)))}`;
    }
  }
}

// A link to what is not printed, such as the slides, becomes plain text.
function dropLooseLinks() {
  for (const link of all('a[href^="#"]')) {
    if (!document.getElementById(link.hash.slice(1))) link.replaceWith(...link.childNodes);
  }
}

// Room for the number of a place's page. Its width is fixed, so that filling it moves nothing.
function pageOf(id) {
  const slot = make("span", { className: "page-number" });
  slot.dataset.of = id;
  return slot;
}

function pointer(words, id) {
  return make("a", { className: "pointer", href: `#${id}` }, words, pageOf(id));
}

function list(heading, id, className) {
  const words = make("span", {}, ...heading.cloneNode(true).childNodes);
  all("a", words).forEach((link) => link.replaceWith(...link.childNodes));
  one("#contents").append(make("a", { className, href: `#${id}` }, words, pageOf(id)));
}

// Each chapter has a page style of its own, which carries its title.
function runningHead(element, words) {
  const name = `head-${document.adoptedStyleSheets.length}`;
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`@page ${name} { @top-right { content: "${CSS.escape(words)}" } }`);
  document.adoptedStyleSheets.push(sheet);
  element.style.page = name;
}

// Bookmarks follow the headings, so those of a chapter go one level below its part's.
function demote(article) {
  for (const heading of all("h1, h2, h3, h4, h5", article)) {
    const lower = make(`h${+heading.tagName[1] + 1}`, {}, ...heading.childNodes);
    heading.replaceWith(lower);
  }
}

function addChapter(article, part) {
  const title = one("h1", article);
  const words = title.textContent;
  title.parentElement.classList.add("chapter");
  if (part) {
    const heading = make("h1", { className: "part", id: `part-${article.id}` }, part);
    list(heading, heading.id, "part");
    one("main").append(make("div", { className: "opening" }, heading, article));
  } else {
    one("main").append(make("div", { className: "opening" }, article));
  }
  list(title, article.id, "chapter");
  for (const section of all("section > h2", article)) {
    list(section, section.parentElement.id, "section");
  }
  runningHead(article.parentElement, words);
  if (one("h1.part")) demote(article);
}

// Move a chapter's solutions to the back, and leave each linked to its exercise, both ways.
function moveSolutions(article, back) {
  const solutions = all(".solution.admonition", article);
  if (!solutions.length) return;
  const id = `solutions-${article.id}`;
  const title = one(".chapter > :is(h1, h2)", article).cloneNode(true);
  back.append(make("h2", { id }, ...title.childNodes));
  for (const solution of solutions) {
    const link = one(":scope > .admonition-title a", solution);
    const exercise = link && document.getElementById(link.hash.slice(1));
    if (exercise) {
      one(".admonition-title", exercise).prepend(pointer("Solution: page ", solution.id));
      link.parentElement.prepend(pointer("Exercise: page ", exercise.id));
    }
    back.append(solution);
  }
}

// On paper a term's link is of no use without its page.
function pageTerms() {
  for (const link of all('dt > a[href^="#"]:only-child')) {
    link.before(pointer("page ", link.hash.slice(1)));
  }
}

async function typeset(pages) {
  const { url, page } = pages.find(({ page }) => one("script[src*=mathjax]", page)) ?? {};
  if (!page) return;
  const settings = all("script", page).find((each) => each.text.startsWith("window.MathJax"));
  if (settings) document.head.append(make("script", { text: settings.text }));
  window.MathJax = {
    ...window.MathJax,
    options: { enableMenu: false, menuOptions: { settings: { assistiveMml: false } } },
    startup: { typeset: false },
  };
  const src = new URL(one("script[src*=mathjax]", page).getAttribute("src"), url);
  await load(make("script", { src }));
  await MathJax.startup.promise;
  await MathJax.typesetPromise(all(".math"));
}

// A figure's interval may go below it, but is never itself broken.
function joinIntervals() {
  for (const cell of all(".rb-table td div:not(:has(*))")) {
    cell.textContent = cell.textContent.replace(/(\[[^\s\]]+,) /g, "$1\u00a0");
  }
}

// What is wider than its column is set smaller, and at the last its words may break anywhere.
function fit() {
  const widths = all(WIDTHS).map((element) => {
    const column = element.parentElement.closest("div, section, dd, li");
    return [element, column.clientWidth / element.getBoundingClientRect().width];
  });
  for (const [element, share] of widths.filter(([, share]) => share < 0.999)) {
    const isTable = element.matches("table");
    element.style.zoom = (isTable ? Math.max(share, SMALLEST) : share) * 0.97;
    element.classList.toggle("crowded", isTable && share < SMALLEST);
  }
}

// A short block stays on one page. A long one would leave too large a gap before it.
function keepShortBlocksWhole() {
  const most = (block) => (block.matches("table, .rb-result") ? 420 : 220);
  const blocks = all("pre, table, .admonition, .proof, .rb-result");
  const short = blocks.filter((block) => block.offsetHeight < most(block));
  short.forEach((block) => block.classList.add("whole"));
}

async function gather(front) {
  const pages = await readInOrder(front);
  const parts = partsOf(pages[0]);
  document.title = one(".logo__title, .bd-article h1", pages[0].page).textContent.replace(/#$/, "");
  one("#title").textContent = document.title;
  await load(make("link", { rel: "stylesheet", href: new URL("_static/pygments.css", front) }));

  for (const { url, page } of pages) {
    const article = one(".bd-article", page);
    unfold(article);
    rename(article, url);
    addChapter(article, parts.get(url));
  }
  const back = make("div", { className: "opening back" }, template("solutions"));
  all("main article").forEach((article) => moveSolutions(article, back));
  if (one(".solution", back)) {
    one("main").append(back);
    list(back.firstChild, back.firstChild.id, "chapter last");
    runningHead(back, back.firstChild.textContent);
  }
  dropLooseLinks();
  pageTerms();
  joinIntervals();

  await typeset(pages);
  await Promise.allSettled(all("img").map((image) => image.decode()));
  for (const image of all("img")) {
    image.classList.toggle("tall", image.naturalHeight > 1.25 * image.naturalWidth);
  }
  document.body.getBoundingClientRect(); // a layout, so that the formulas' fonts are asked for
  await document.fonts.ready;
  fit();
  keepShortBlocksWhole();
}

// `pages` gives each place's page, counted from 0, by its name in the PDF.
function number(pages) {
  for (const slot of all(".page-number")) {
    const name = slot.dataset.of;
    slot.textContent = (pages[`/${name}`] ?? pages[name]) + 1;
  }
}
