// What an interview believes and asks next, step for step as in advice/belief.py.
// `guesses` has a row a feature, and `efforts` a row a plan.
function priorBelief(guesses, efforts, { SHARPNESS, SLIPS, APART, TIE }) {
  const sum = (values) => values.reduce((total, value) => total + value, 0);
  const dot = (a, b) => a.reduce((total, value, i) => total + value * b[i], 0);
  const byGuess = (value) => guesses[0].map((_, g) => value(g));
  const costs = efforts.map((effort) => byGuess((g) => effort.reduce((total, e, j) => total + e * guesses[j][g], 0)));
  const moved = guesses.map((_, j) => efforts.some((effort) => effort[j] > 0));

  function alike(p, q) {
    const apart = sum(efforts[p].map((effort, j) => Math.abs(effort - efforts[q][j])));
    return apart / (sum(efforts[p]) + sum(efforts[q])) < APART - TIE;
  }

  function firstLeast(values) {
    const least = Math.min(...values);
    return values.findIndex((value) => value <= least * (1 + TIE));
  }

  function belief(chances, asked, passedOver) {
    const shown = guesses.map((_, j) => asked.flat().some((plan) => efforts[plan][j] > 0));
    const hardness = guesses.map((row, j) => (shown[j] ? dot(chances, row) : 1));
    const best = firstLeast(efforts.map((effort, plan) => (passedOver[plan] ? Infinity : dot(effort, hardness))));

    function question(options) {
      const plans = [best];
      let met = asked.filter((old) => old.some((plan) => alike(best, plan))).flat();
      while (plans.length < Math.min(options, efforts.length)) {
        const least = byGuess((g) => Math.min(...plans.map((plan) => costs[plan][g])));
        const useless = dot(chances, least) * (1 - TIE);
        const withRival = costs.map((cost, rival) => {
          if ([...plans, ...met].some((plan) => alike(plan, rival))) return Infinity;
          const value = dot(chances, byGuess((g) => Math.min(cost[g], least[g])));
          return value < useless ? value : Infinity;
        });
        if (!withRival.some(Number.isFinite)) break;
        plans.push(firstLeast(withRival));
        met = [];
      }
      return plans.length > 1 ? plans : [];
    }

    function after(plans, position) {
      const next = byGuess((g) => {
        const chosen = costs[plans[position]][g];
        const careful = 1 / sum(plans.map((plan) => (chosen / costs[plan][g]) ** SHARPNESS));
        return chances[g] * ((1 - SLIPS) * careful + SLIPS / plans.length);
      });
      const total = sum(next);
      const others = plans.filter((_, k) => k !== position);
      const passed = passedOver.map((was, plan) => was || others.some((other) => alike(plan, other)));
      passed[plans[position]] = false;
      return belief(next.map((chance) => chance / total), [...asked, plans], passed);
    }

    return { moved, hardness, best, question, after };
  }

  return belief(byGuess(() => 1 / guesses[0].length), [], efforts.map(() => false));
}
