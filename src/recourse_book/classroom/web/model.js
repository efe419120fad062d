// A formula is a tree: the name of an operation, and then its parts.
function evaluate([operation, ...parts], values) {
  if (operation === "Name") return values[parts[0]];
  const [a, b] = parts.map((part) => (Array.isArray(part) ? evaluate(part, values) : part));
  return { Add: a + b, Sub: a - b, Mult: a * b, Div: a / b, Pow: a ** b, USub: -a, UAdd: a }[operation];
}

const halfToEven = (x) => (Math.abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x));

// A `Rounding` of data/rounding.py, or none.
function asStored(value, rounding) {
  if (!rounding) return value;
  const [places, shift, ties] = rounding;
  return halfToEven((value + (shift + 1e-9 * ties) * 10 ** -places) * 10 ** places) / 10 ** places;
}

// The final state, from each value plus its own action, as `settle` in problem/effects.py has it.
function settle({ now, tables, formulas }, acted, columns) {
  const after = [...acted];
  for (const [a, moved, changes] of tables) moved.forEach((j, k) => (after[j] += changes[acted[a]][k]));
  for (const [j, formula] of formulas) after[j] += evaluate(formula, after) - evaluate(formula, now);
  const final = columns.map(({ discrete, known }, j) => {
    const end = discrete ? now[j] + halfToEven(Number((after[j] - now[j]).toFixed(7))) : after[j];
    const nearer = (a, b) => (Math.abs(b - end) < Math.abs(a - end) ? b : a);
    return known.length ? known.reduce(nearer, now[j]) : end;
  });
  if (!formulas.some(([, , rounding]) => rounding)) return final;
  // Where the table rounds a derived column, work each out again, as problem/plans.py does.
  for (const [j, formula, rounding] of formulas) {
    const [before, since] = [now, final].map((values) => asStored(evaluate(formula, values), rounding));
    if (rounding) final[j] = since === before ? now[j] : asStored(now[j] + since - before, [rounding[0], 0, 0]);
    else if (!columns[j].discrete) final[j] = now[j] + (since - before);
  }
  return final;
}

// The network's inputs. A quantity shifts its own, and an unordered category has one for each level.
function inputsAt({ now, inputs }, after, columns) {
  const shifted = [...inputs];
  columns.forEach(({ input, unordered, scale }, j) => {
    if (input === null || after[j] === now[j]) return;
    if (unordered) [shifted[input + now[j]], shifted[input + after[j]]] = [0, 1];
    else shifted[input] += (after[j] - now[j]) / scale;
  });
  return shifted;
}

function probability(layers, inputs) {
  let values = inputs;
  layers.forEach(([weights, biases], depth) => {
    values = weights.map((row, i) => row.reduce((sum, w, j) => sum + w * values[j], biases[i]));
    if (depth < layers.length - 1) values = values.map((value) => Math.max(value, 0));
  });
  return 1 / (1 + Math.exp(-values[0]));
}
