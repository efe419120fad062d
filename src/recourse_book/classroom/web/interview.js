mount("interview", ({ rules, features, levels, guesses, applicants }, part, key) => {
  const memory = tabMemory(key, show);
  // A bar reaches the end of its track at this many times as hard as usual, or as easy.
  const WIDEST = 8;
  const hardnesses = guesses.map((row) => row.map((level) => levels[level]));
  const priors = {};
  // All that the reader has chosen: `who`, what each must do `without`, and the `choices`. The rest is replayed.
  let state;

  const steps = (sentences) => element("ul", {}, ...sentences.map((line) => element("li", {}, line)));
  const count = (n, thing) => `${n} ${thing}${n === 1 ? "" : "s"}`;

  const named = (j) => `“${features[j]}”`;
  // Each set of refusals has an interview of its own, so a tick that is taken back loses nothing.
  const game = () => `${state.who}:${state.without[state.who]}`;
  const chosen = () => state.choices[game()] ?? [];

  function show(next) {
    state = next;
    const { options, why, ...pool } = applicants[state.who];
    const without = state.without[state.who];
    const isKept = (_, plan) => without.every((j) => !pool.efforts[plan][j]);
    const plans = pool.plans.filter(isKept);
    const efforts = pool.efforts.filter(isKept);
    const choices = chosen();
    let belief = (priors[game()] ??= priorBelief(hardnesses, efforts, rules));
    let earlier = belief;
    for (const choice of choices) {
      earlier = belief;
      belief = belief.after(belief.question(options), choice);
    }
    const question = belief.question(options);

    part("applicant").value = state.who;
    part("refusing").hidden = !pool.plans.length;
    refusals.forEach((box, j) => {
      box.checked = without.includes(j);
      box.parentNode.hidden = !pool.efforts.some((effort) => effort[j]);
    });
    part("left").textContent = `Plans left: ${plans.length} of ${pool.plans.length}.`;
    part("undo").disabled = part("restart").disabled = !choices.length;
    if (plans.length) {
      part("prompt").textContent = prompt(efforts, question.length, options, choices.length);
    } else if (pool.plans.length) {
      part("prompt").textContent = `Every plan that was found needs ${without.map(named).join(" or ")}. Rule out less.`;
      part("left").textContent += ` ${part("prompt").textContent}`;
    } else {
      part("prompt").textContent = `There is nothing to ask. ${why.join(" ")}`;
    }
    part("plans").replaceChildren(...question.map((plan, position) => card(plans[plan], position)));
    part("news").textContent = choices.length ? news(earlier, belief, choices.at(-1)) : "";
    part("belief").replaceChildren(...features.flatMap((_, j) => (belief.moved[j] ? row(j, earlier, belief) : [])));
    part("outcome").hidden = !plans.length;
    part("basis").textContent = choices.length
      ? `After ${count(choices.length, "choice")} (${choices.map((k) => `plan ${k + 1}`).join(", ")}), this is the easiest plan that you have not turned down.`
      : "Before any choice, this is the advice that anybody in their place would get.";
    part("advice").replaceChildren(steps(plans[belief.best] ?? []));
    memory.store(state);
  }

  function prompt(efforts, offered, options, answered) {
    const shared = [...features.keys()].filter((j) => efforts.every((effort) => effort[j]));
    const needs = shared.map((j) => `Every plan needs ${named(j)}. `).join("");
    if (!offered) return `${needs}There is nothing left to ask: no new plan rivals the best one.`;
    const few = offered < options ? `Only ${offered} plans really differ and could be your easiest. ` : "";
    return `Question ${answered + 1}. ${needs}${few}Which plan would be the easiest for you?`;
  }

  function card(sentences, position) {
    const name = `Plan ${position + 1}`;
    const button = element("button", { type: "button" }, `Choose plan ${position + 1}`);
    button.addEventListener("click", ({ detail }) => {
      if (detail > 1) return; // the second half of a double click would answer the next question
      setChoices([...chosen(), position]);
      backToQuestion();
    });
    return element("div", { class: "rb-plan", role: "group", "aria-label": name }, element("strong", {}, name), steps(sentences), button);
  }

  function news(earlier, belief, choice) {
    const shifts = belief.hardness.map((value, j) => value / earlier.hardness[j]);
    const [down, up] = [Math.min(...shifts), Math.max(...shifts)];
    const name = (shift) => named(shifts.indexOf(shift));
    return [
      `You chose plan ${choice + 1}.`,
      down < 0.95 ? `${name(down)} now looks easier.` : "",
      up > 1.05 ? `${name(up)} now looks harder.` : "",
      `Your advice has ${belief.best === earlier.best ? "stayed the same" : "changed"}.`,
    ].filter(Boolean).join(" ");
  }

  function row(j, earlier, belief) {
    const place = (value) => 50 + 50 * Math.max(-1, Math.min(1, Math.log(value) / Math.log(WIDEST)));
    const value = belief.hardness[j];
    const bar = element("div", { class: value > 1 ? "rb-harder" : "rb-easier" });
    bar.style.left = `${Math.min(place(value), 50)}%`;
    bar.style.width = `${Math.abs(place(value) - 50)}%`;
    const mark = element("div", { class: "rb-earlier" });
    mark.style.left = `${place(earlier.hardness[j])}%`;
    return element(
      "li",
      {},
      element("span", {}, features[j]),
      element("data", { value }, `× ${value.toFixed(2)}`),
      element("div", { class: "rb-scale", "aria-hidden": "true" }, bar, mark),
    );
  }

  const setChoices = (own) => show({ ...state, choices: { ...state.choices, [game()]: own } });

  const refusals = features.map((label) => {
    const box = element("input", { type: "checkbox" });
    box.addEventListener("change", () => {
      state.without[state.who] = [...features.keys()].filter((j) => refusals[j].checked);
      show(state);
    });
    part("refusals").append(element("label", {}, box, label));
    return box;
  });

  // The button that had the focus is gone or disabled, and on a phone the question is far above.
  function backToQuestion() {
    part("prompt").focus({ preventScroll: true });
    for (const name of ["plans", "turn"]) part(name).scrollIntoView({ block: "nearest" });
  }

  applicants.forEach(({ label }, i) => part("applicant").append(element("option", { value: i }, `Applicant ${label}`)));
  part("applicant").addEventListener("change", ({ target }) => show({ ...state, who: target.selectedIndex }));
  for (const [button, kept] of [["undo", -1], ["restart", 0]]) {
    part(button).addEventListener("click", () => {
      setChoices(chosen().slice(0, kept));
      if (part(button).disabled) backToQuestion();
    });
  }
  show(memory.recall() ?? { who: 0, without: applicants.map(() => []), choices: {} });
});
