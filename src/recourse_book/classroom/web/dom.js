// Children are nodes or strings. A string always stays text, whatever markup it holds.
function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  // After Back or a reload, a browser refills controls by their position, and fires no event.
  // The page would then show one thing and hold another, so it restores them itself.
  if (tag === "input") node.setAttribute("autocomplete", "off");
  node.append(...children);
  return node;
}

function stored(kind, action) {
  try {
    return action(window[kind]);
  } catch {
    return null; // a browser may forbid storage
  }
}

// A state that lasts as long as the tab. `show` is called when the page has fallen behind it.
function tabMemory(key, show) {
  const recall = () => stored("sessionStorage", (storage) => JSON.parse(storage.getItem(key)));
  // Back may revive a frozen page, which knows nothing of a later visit.
  addEventListener("pageshow", (event) => event.persisted && recall() && show(recall()));
  return { recall, store: (state) => stored("sessionStorage", (storage) => storage.setItem(key, JSON.stringify(state))) };
}

// Start each widget of this kind once, with its content, a finder of its parts, and its memory's key.
function mount(name, start) {
  for (const root of document.querySelectorAll(`.rb-${name}:not([data-ready])`)) {
    root.dataset.ready = "";
    const content = JSON.parse(root.querySelector("script").textContent);
    start(content, (part) => root.querySelector(`.rb-${part}`), `rb-${name}-${root.dataset.key}`);
  }
}
