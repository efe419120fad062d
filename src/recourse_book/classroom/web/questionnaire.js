mount("questionnaire", ({ format, questionnaire, columns, explanations }, part) => {
  const RATINGS = [
    ["intuitive", "1. How intuitive and friendly is this explanation?"],
    ["understandable", "2. How understandable is it?"],
  ];
  // Each choice is its value in the file, and its words.
  const SCALE = Array.from({ length: 10 }, (_, i) => [`${i + 1}`, `${i + 1}`]);
  const MARKS = ["decrease", "keep", "increase"].map((mark) => [mark, mark]);
  const DEEDS = [["keep", "don’t"], ["increase", "do it"]];
  const memory = tabMemory(`rb-${questionnaire}`, resume);
  const tabs = new BroadcastChannel(`rb-${questionnaire}`);
  let state;

  function newParticipant() {
    const draws = (count) => [...crypto.getRandomValues(new Uint32Array(count))];
    const keys = draws(explanations.length);
    return {
      participant: `p-${draws(2).map((draw) => draw.toString(16).padStart(8, "0")).join("")}`,
      order: keys.map((_, i) => i).sort((a, b) => keys[a] - keys[b]),
      counter: `rb-visits-${draws(2).join("-")}`,
      visits: 0,
      answers: {},
      download: 0,
      closed: false,
    };
  }

  function question(id, legend, options, kind) {
    const choices = options.map(([value, words]) => {
      const input = element("input", { type: "radio", name: `${questionnaire}-${id}`, value });
      input.checked = state.answers[id] === value;
      input.addEventListener("change", () => {
        state.answers[id] = value;
        input.closest("fieldset").classList.remove("rb-missed");
        update();
      });
      return element("label", {}, input, words);
    });
    const row = element("div", { class: `rb-choices ${kind}` }, ...choices);
    return element("fieldset", { class: "rb-question" }, element("legend", {}, ...legend), row);
  }

  function item(index, place) {
    const { values, steps } = explanations[index];
    const ends = element("div", { class: "rb-hint" }, "1 is not at all, and 10 is completely.");
    const marks = values.map(({ label, action, now, levels }, row) => {
      const scale = levels.length ? ` From low to high: ${levels.join("; ")}.` : "";
      const legend = [action ? label : `${label}: `, element("b", {}, now), element("div", { class: "rb-hint" }, scale)];
      return question(`${index}-${row}`, legend, action ? DEEDS : MARKS, "rb-marks");
    });
    const title = `Explanation ${place + 1} of ${explanations.length}`;
    return element(
      "div",
      { class: "rb-item", role: "group", "aria-label": title },
      element("div", { class: "rb-title", role: "heading", "aria-level": 2 }, title),
      element(
        "div",
        { class: "rb-explanation" },
        element("p", {}, "The model would approve you if you do all of this:"),
        element("ul", {}, ...steps.map((step) => element("li", {}, step))),
      ),
      ...RATINGS.map(([name, text]) =>
        question(`${index}-${name}`, [element("b", {}, text), ends.cloneNode(true)], SCALE, `rb-scale rb-${name}`),
      ),
      element("p", {}, element("b", {}, "3. Following the explanation, mark each line so that the model approves.")),
      element("p", { class: "rb-hint" }, "The applicant would rather do what is near the top."),
      ...marks,
    );
  }

  const unanswered = (box) =>
    [...box.querySelectorAll(".rb-question")].filter((set) => !set.querySelector(":checked"));

  const fileName = () => `answers-${state.participant}.csv`;
  const isBegun = () => Object.keys(state.answers).length > 0;

  // A download closes the form, so that whoever sits down next neither sees nor replaces it.
  function update() {
    memory.store(state);
    part("questions").hidden = state.closed;
    part("reopen").hidden = !state.closed;
    const done = [...part("items").children].filter((box) => !unanswered(box).length).length;
    const replaces = state.download ? " A new download replaces your earlier one." : "";
    part("progress").textContent = state.closed
      ? `Thank you. Hand in ${fileName()}, from your downloads.`
      : `You have finished ${done} of ${explanations.length} explanations.${replaces}`;
  }

  function show(next) {
    state = next;
    part("items").replaceChildren(...state.order.map(item));
    part("codes").textContent = `Questionnaire ${questionnaire}. Participant ${state.participant}.`;
    part("holder").textContent = isBegun() ? "This tab holds answers already. Not yours?" : "Sharing this computer?";
    update();
    announce();
  }

  // A duplicated tab copies the storage, and so the code. One of the two takes a new code. It
  // keeps its answers, unless a file already holds them.
  function partWays() {
    show({ ...newParticipant(), ...(isBegun() && !state.download && { order: state.order, answers: state.answers }) });
    part("holder").textContent = "This tab is a copy of another, so it has its own code. Hand in one file a person.";
  }

  // Two tabs need never show this page at once. So visits under a code are counted both in the tab
  // and in the browser, and a tab that has missed one knows that another has used its code.
  function countVisit() {
    state.visits = (state.visits ?? 0) + 1;
    state.counter ??= newParticipant().counter;
    stored("localStorage", (storage) => storage.setItem(state.counter, state.visits));
    memory.store(state);
  }

  function resume(earlier) {
    state = earlier;
    if (stored("localStorage", (storage) => storage.getItem(state.counter)) > state.visits) return partWays();
    countVisit();
    show(state);
  }

  // If both do show it, the one that was opened first keeps the code.
  const announce = () => tabs.postMessage([state.participant, performance.timeOrigin]);
  tabs.addEventListener("message", ({ data: [participant, opened] }) => {
    if (participant !== state.participant || !part("form").isConnected) return;
    if (opened < performance.timeOrigin) partWays();
    if (opened <= performance.timeOrigin) return;
    countVisit();
    announce();
  });

  function csv() {
    const { participant, download, answers } = state;
    const records = state.order.flatMap((index, place) =>
      explanations[index].rows.map((shown, row) => ({
        ...{ format, questionnaire, participant, download, position: place + 1 },
        ...shown,
        ...Object.fromEntries(RATINGS.map(([name]) => [name, answers[`${index}-${name}`]])),
        mark: answers[`${index}-${row}`],
      })),
    );
    const cell = (value) => (/^[\w-]*$/.test(value) ? value : `"${value.replaceAll('"', '""')}"`);
    const lines = [columns, ...records.map((record) => columns.map((name) => cell(record[name])))];
    return lines.map((line) => `${line.join(",")}\r\n`).join("");
  }

  part("download").addEventListener("click", () => {
    const missed = unanswered(part("items"));
    if (missed.length) {
      for (const set of missed) set.classList.add("rb-missed");
      part("progress").textContent = `Nothing was downloaded. Still to answer: ${missed.length}.`;
      missed[0].querySelector("input").focus({ preventScroll: true });
      missed[0].scrollIntoView({ block: "center" });
      return;
    }
    show({ ...state, download: state.download + 1, closed: true, saved: { ...state.answers } });
    const href = URL.createObjectURL(new Blob([csv()], { type: "text/csv" }));
    element("a", { href, download: fileName() }).click();
    part("progress").scrollIntoView({ block: "center" });
  });
  part("reopen").addEventListener("click", ({ detail }) => {
    if (detail > 1) return; // the second half of a double click on the download
    show({ ...state, closed: false });
    part("items").querySelector(":checked").focus();
  });
  part("restart").addEventListener("click", () => {
    const isSaved = Object.entries(state.answers).every(([id, answer]) => state.saved?.[id] === answer);
    const unsaved = state.download ? "Your latest changes" : "They";
    const fate = isSaved ? "The downloaded file is not affected." : `${unsaved} have not been downloaded.`;
    if (!isBegun() || confirm(`Clear the answers in this tab? ${fate}`)) show(newParticipant());
  });

  part("empty").hidden = explanations.length > 0;
  part("form").hidden = explanations.length === 0;
  // A form that nobody has begun is not worth its code, unless the reader has only come back to it.
  const earlier = memory.recall();
  const isReturn = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
  if (earlier && (isReturn || Object.keys(earlier.answers).length)) resume(earlier);
  else show(newParticipant());
});
