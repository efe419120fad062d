// Sphinx finds pages. This finds the places in them (see search.py), and quotes their prose.
// Deferred, so that it runs before the search starts.
(() => {
  "use strict";

  const SNIPPET = 220;
  const MOST_FROM_A_PAGE = 3;
  const RECIPES = "book/recipes";
  const GLOSSARY = "book/glossary";
  // A question's own words say nothing of its subject.
  const IDLE = new Set([...stopwords, ..."an can do does how i my s what why".split(" ")]);
  const { terms, places } = JSON.parse(document.getElementById("rb-search").textContent);
  // Sphinx cuts its summary from the whole page, code and all, and cannot fetch one from disk.
  DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = false;

  const porter = new Stemmer();
  const known = new Map();
  // The same rule as the index's, in search.py.
  function stem(word) {
    if (!known.has(word)) known.set(word, /^..s$/.test(word) ? word : porter.stemWord(word));
    return known.get(word);
  }
  Stemmer = function () {
    this.stemWord = stem;
  };
  const split = (text) => splitQuery(text.toLowerCase());
  const stems = (text) => split(text).filter((word) => !IDLE.has(word)).map(stem);

  const query = new URLSearchParams(location.search).get("q")?.trim() ?? "";
  const wanted = [...new Set(stems(query))];
  const hits = (text) => stems(text).filter((each) => wanted.includes(each));
  const share = (text) => new Set(hits(text)).size / wanted.length;
  const isSpeltAs = (name) => split(name).join("") === split(query).join("");
  const isNamed = (name) => isSpeltAs(name) || `${stems(name)}` === `${wanted}`;

  // The glossary's entry for the query. "Order" and "Ordered" are two terms with one stem.
  const entries = (places[GLOSSARY] ?? []).filter(({ id }) => id.startsWith("term-"));
  const entry =
    entries.find(({ title }) => title.split(", ").some(isSpeltAs)) ??
    entries.find(({ title }) => title.split(", ").some(isNamed)) ??
    entries.find(({ prose }) => isNamed(prose.split(".")[0])); // an abbreviation, spelt out
  const [chapter, section] = terms[entry?.title.split(", ")[0]] ?? [];

  // A documented name's heading is its whole signature, and an exercise's is in brackets.
  function titleOf({ id, title }) {
    if (id.startsWith("recourse_book.")) return id.match(/(\b[A-Z]\w*\.)?[^.]+$/)[0];
    return title.trim().replace(/^\((.*)\)$/, "Exercise ($1)");
  }

  // 0 if the place lacks a word. A term's own section leads, then its entry, then headings.
  function score(page, place) {
    if (page === chapter && place.id === section) return 1000;
    if (place === places[RECIPES]?.[0] && isNamed("recipes")) return 1000;
    if (place === entry) return 900;
    const title = titleOf(place);
    if (!(share(`${title} ${place.prose} ${place.code}`) === 1)) return 0;
    const isRecipe = page === RECIPES && place.code;
    const isName = place.id.startsWith("recourse_book.");
    const heading = isName ? title.split(".").pop() : title;
    let points = 1 + 10 * share(`${title} ${place.prose}`) + Math.min(hits(place.prose).length, 8);
    if (isNamed(heading) || isSpeltAs(title)) points += isName ? 40 : 60;
    if (` ${stems(place.prose).join(" ")} `.includes(` ${wanted.join(" ")} `)) points += 10;
    if (!/-(exercise|solution)-/.test(place.id)) points += 5 + 30 * share(title);
    return points + (isRecipe ? 25 : 0);
  }

  function snippet(prose) {
    const sentences = prose.replace(/\s+/g, " ").replaceAll(" -- ", " – ").trim().split(/(?<=[.?!]) /);
    const shares = sentences.map((sentence) => share(sentence) || 0);
    const rest = sentences.slice(shares.indexOf(Math.max(...shares))).join(" ");
    return rest.length > SNIPPET ? `${rest.slice(0, rest.lastIndexOf(" ", SNIPPET))} …` : rest;
  }

  function bestIn(page, isFoundBySphinx) {
    const scored = places[page].map((place) => ({ page, place, points: score(page, place) }));
    const found = scored.filter(({ points }) => points).sort((a, b) => b.points - a.points);
    if (found.length || !isFoundBySphinx) return found.slice(0, MOST_FROM_A_PAGE);
    // The words lie in several places, or in a computed table, or are parts of longer words.
    const part = ({ place: { title, prose, code } }) => {
      const text = `${title} ${prose} ${code}`.toLowerCase();
      return wanted.filter((each) => text.includes(each)).length;
    };
    return scored.sort((a, b) => part(b) - part(a)).slice(0, 1);
  }

  const shown = new Map();
  const sphinxSearch = Search._performSearch;
  Search._performSearch = (...asked) => {
    const pages = new Set(sphinxSearch(...asked).map(([page]) => page));
    const found = Object.keys(places).flatMap((page) => bestIn(page, pages.has(page)));
    // Sphinx shows the last first.
    return found.sort((a, b) => b.points - a.points).reverse().map(({ page, place, points }) => {
      shown.set(`${page}.html#${place.id}`, [places[page][0], place]);
      return [page, "", `#${place.id}`, null, points];
    });
  };

  function describe(item) {
    const link = item.querySelector("a");
    const [top, place] = shown.get(link.getAttribute("href"));
    link.textContent = [...new Set([top, place])].map(titleOf).join(" › ");
    const quote = { className: "context", textContent: snippet(place.prose) };
    if (quote.textContent) item.append(Object.assign(document.createElement("p"), quote));
  }

  new MutationObserver((changes) => {
    const added = changes.flatMap((change) => [...change.addedNodes]);
    added.filter((node) => node.matches?.("ul.search > li")).forEach(describe);
  }).observe(document.getElementById("search-results"), { childList: true, subtree: true });
})();
