mount("explorer", ({ cutoff, layers, methods, columns, features: places, applicants }, part, key) => {
  const memory = tabMemory(key, show);
  const features = places.map((j) => columns[j]);
  // All that the reader has chosen: `who`, the ranking's `rows`, the `unticked`, the sliders' `values`.
  let state;
  let applicant;
  let order;

  // Never rounded on to the boundary: a probability just above it must not read the same.
  const percent = (p) => `${((p > cutoff ? Math.ceil : Math.floor)(p * 1000) / 10).toFixed(1)}%`;

  function showAdvice() {
    const answers = applicant.advice.map((byOrder) => byOrder[order.join("")]);
    const outcome = (a) => (a ? `UPS ${a.ups.toFixed(2)}, cost ${a.cost.toFixed(3)}` : "no advice");
    const outcomes = methods.map((method, i) => `${method.label}: ${outcome(answers[i])}.`);
    part("glance").replaceChildren(...outcomes.map((line) => element("div", {}, line)));
    if (!order.length) {
      const hint = "Tick at least one row: with nothing to change, there is no advice.";
      part("cards").replaceChildren(element("p", {}, hint));
      part("announcement").textContent = hint;
      return;
    }
    const sizes = answers.flatMap((answer) => answer?.changes.map((change) => change[3]) ?? []);
    const longest = Math.max(...sizes, 1e-4);
    part("cards").replaceChildren(...methods.map((m, i) => card(m, answers[i], longest)));
    part("announcement").textContent = [
      `Order: ${order.map((feature) => features[feature].label).join("; ")}.`,
      ...outcomes,
    ].join(" ");
  }

  function card(method, answer, longest) {
    const box = element(
      "div",
      { class: "rb-card", role: "group", "aria-label": method.label },
      element("strong", {}, method.label),
    );
    box.style.setProperty("--rb-method", method.colour);
    if (!answer) {
      box.append(element("p", {}, "No advice found. That does not prove that none exists."));
      return box;
    }
    const fact = (name, value) =>
      element("span", {}, `${name} `, element("b", { class: `rb-${name.toLowerCase()}` }, value));
    const load = element("button", { type: "button" }, "Put on the sliders");
    load.addEventListener("click", () => {
      setSliders(answer.changes);
      part("own").scrollIntoView({ block: "nearest" });
    });
    box.append(
      element("p", { class: "rb-facts" }, fact("UPS", answer.ups.toFixed(2)), " ", fact("Cost", answer.cost.toFixed(3))),
      element("ol", { class: "rb-moves" }, ...order.map((f, rank) => move(f, rank, answer, longest))),
      violations(answer.pairs),
      load,
    );
    return box;
  }

  function move(feature, rank, answer, longest) {
    const [, value, text, size, padding] = answer.changes.find(([f]) => f === feature) ?? [];
    const [now, then] = [nowText(feature), features[feature].levels[value] ?? text];
    const bar = element("div", { class: padding ? "rb-bar rb-padding" : "rb-bar" });
    bar.style.width = `${(100 * (size ?? 0)) / longest}%`;
    return element(
      "li",
      {},
      element("div", { class: "rb-hint" }, `#${rank + 1} ${features[feature].label}`),
      text === undefined ? element("span", { class: "rb-hint" }, `stays ${now}`) : element("b", {}, `${now} → ${then}`),
      padding ? " (padding)" : "",
      element("div", { class: "rb-track" }, bar),
    );
  }

  function violations(pairs) {
    if (!pairs.length) return element("p", { class: "rb-pairs" }, "Keeps the order.");
    const named = pairs.map(([above, below]) => `#${below + 1} moves more than #${above + 1}`);
    const heading = element("b", {}, `${pairs.length} violated pair${pairs.length > 1 ? "s" : ""}: `);
    return element("p", { class: "rb-pairs rb-broken" }, heading, `${named.join("; ")}.`);
  }

  const number = (value) => value.toLocaleString("en", { maximumSignificantDigits: 7 }).replace("-", "−");
  const valueText = (j, value) => columns[j].levels[value] ?? number(value);
  const nowText = (f) => features[f].levels[applicant.now[places[f]]] ?? applicant.sliders[f].text;

  const sliders = features.map((feature, f) => {
    const input = slider(feature.label, (value) => {
      // A browser keeps 15 digits, which can put the end of a slider just past its limit.
      const [least, most] = applicant.sliders[f].ends;
      state.values[f] = Math.min(Math.max(value, least), most);
      showProbability();
    });
    const [reading, ends, size, warning] = ["rb-reading", "rb-ends", "rb-size", "rb-warning"].map((name) =>
      element("span", { class: name }),
    );
    const name = element("span", {}, feature.label);
    const working = element("div", { class: "rb-hint" }, ends, " ", size);
    const row = element("div", {}, name, reading, input, working, warning);
    part("sliders").append(row);
    // The outcome may have grown over this slider, or the keyboard reached it behind the outcome.
    for (const event of ["change", "keyup"]) {
      input.addEventListener(event, () => {
        const covered = row.getBoundingClientRect().bottom - part("upshot").getBoundingClientRect().top;
        if (covered > 0) scrollBy({ top: covered, behavior: "instant" });
      });
    }
    return { input, reading, ends, size, warning };
  });

  function setSliders(changes) {
    state.values = places.map((j) => applicant.now[j]);
    for (const [feature, value] of changes) state.values[feature] = value;
    sliders.forEach(({ input, ends }, f) => {
      [input.min, input.max] = applicant.sliders[f].ends;
      ends.textContent = `From ${applicant.sliders[f].ends.map((end) => valueText(places[f], end)).join(" to ")}`;
      input.step = features[f].discrete ? 1 : "any";
      input.value = state.values[f];
      input.disabled = input.min === input.max;
    });
    showProbability();
  }

  // What is wrong with where a slider stands, by its own limits.
  function fault(f, move) {
    const { allowed, step } = applicant.sliders[f];
    const [from, to] = allowed.map((end) => valueText(places[f], end));
    if (state.values[f] < allowed[0] || state.values[f] > allowed[1]) {
      return from === to ? `it may only be ${from}` : `it may only be from ${from} to ${to}`;
    }
    return step && Math.abs(move / step - Math.round(move / step)) > 1e-6 ? `it moves in steps of ${number(step)}` : "";
  }

  // A rule is a list of inequalities, terms · state ≤ limit, of which one must hold.
  function holds([terms, limit], after) {
    const parts = terms.map((term, j) => term * (after[j] - 1e-7 * Math.sign(term) * columns[j].scale));
    return parts.reduce((total, value) => total + value) <= limit;
  }

  function inWords([terms, limit]) {
    const used = [...terms.keys()].filter((j) => terms[j]);
    const name = (j) => `${Math.abs(terms[j]) === 1 ? "" : `${number(Math.abs(terms[j]))} × `}“${columns[j].label}”`;
    if (used.length === 1 && columns[used[0]].levels.length) {
      const levels = columns[used[0]].levels.filter((_, k) => terms[used[0]] * k <= limit);
      return levels.length ? `${name(used[0])} is ${levels.join(" or ")}` : "";
    }
    const [less, more] = [1, -1].map((sign) => used.filter((j) => sign * terms[j] > 0).map(name).join(" + "));
    if (!less || !more) return less ? `${less} ≤ ${number(limit + 0)}` : `${more} ≥ ${number(0 - limit)}`;
    return `${less} ≤ ${more}${limit ? ` ${limit > 0 ? "+" : "−"} ${number(Math.abs(limit))}` : ""}`;
  }

  function showProbability() {
    const { now, rules, most } = applicant;
    const acted = now.map((value, j) => state.values[places.indexOf(j)] ?? value);
    const after = settle(applicant, acted, columns);
    const moves = places.map((j) => acted[j] - now[j]);
    const sizes = moves.map((move, f) => Math.abs(move) / features[f].scale);
    const faults = moves.map((move, f) => (move ? fault(f, move) : ""));
    sliders.forEach(({ input, reading, size, warning }, f) => {
      const value = moves[f] ? valueText(places[f], state.values[f]) : nowText(f);
      input.setAttribute("aria-valuetext", value);
      reading.replaceChildren(moves[f] ? `${nowText(f)} → ` : "", element("b", {}, value));
      const division = `${number(Math.abs(moves[f]))} ÷ ${number(features[f].scale)}`;
      size.textContent = moves[f] ? `Size ${division} = ${sizes[f].toFixed(3)}` : `Size: move ÷ ${number(features[f].scale)}`;
      warning.textContent = faults[f] && `Against the constraints: ${faults[f]}.`;
    });
    const follows = (j) => element("li", {}, `${columns[j].label}: ${valueText(j, now[j])} → ${valueText(j, after[j])}`);
    part("follows").replaceChildren(...[...now.keys()].filter((j) => after[j] !== acted[j]).map(follows));
    const broken = rules
      .filter((rule) => !rule.some((inequality) => holds(inequality, after)))
      .map((rule) => `It must hold that ${rule.map(inWords).filter(Boolean).join(", or ")}.`);
    columns.forEach(({ label, codes }, j) => {
      if (after[j] !== now[j] && codes.includes(after[j])) broken.push(`“${label}” may not end at ${number(after[j])}, which is a special code.`);
    });
    if (moves.filter(Boolean).length > most) broken.push(`At most ${most} may change.`);
    part("forbidden").textContent =
      broken.length || faults.some(Boolean) ? ["These changes break the constraints.", ...broken].join(" ") : "";
    const p = after.every(Number.isFinite) ? probability(layers, inputsAt(applicant, after, columns)) : NaN;
    part("verdict").replaceChildren(
      element("b", {}, p > cutoff ? "Approved" : "Refused"),
      ". The probability of approval is ",
      element("data", { class: "rb-probability", value: p }, Number.isNaN(p) ? "undefined, as a derived column is" : percent(p)),
      `, at a cost of ${sizes.reduce((total, size) => total + size).toFixed(3)}.`,
    );
    part("meter").style.setProperty("--rb-cutoff", `${100 * cutoff}%`);
    part("meter-fill").style.width = `${100 * p || 0}%`;
    part("meter-fill").classList.toggle("rb-approved", p > cutoff);
    memory.store(state);
  }

  const setRanking = ranking(part("ranking"), features.map(({ label }) => label), (rows, unticked) => {
    Object.assign(state, { rows, unticked });
    order = rows.filter((feature) => !unticked.includes(feature));
    showAdvice();
    memory.store(state);
  });

  function show(next) {
    state = next;
    applicant = applicants[state.who];
    part("applicant").value = state.who;
    setRanking(state.rows, state.unticked);
    setSliders([...state.values.entries()]);
  }

  applicants.forEach(({ label, inputs }, i) => {
    const text = `Applicant ${label}, refused at ${percent(probability(layers, inputs))}`;
    part("applicant").append(element("option", { value: i }, text));
  });
  part("applicant").addEventListener("change", ({ target }) => {
    show({ ...state, who: target.selectedIndex, values: [] });
  });
  part("reset").addEventListener("click", () => setSliders([]));
  show(memory.recall() ?? { who: 0, rows: [...features.keys()], unticked: [], values: [] });
});
