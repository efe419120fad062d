"""The one check on every counterfactual, and its scores."""

import numpy as np

from recourse_book import metrics
from recourse_book.models.classifier import Classifier
from recourse_book.problem.cost import count_violations, price
from recourse_book.problem.plans import Plans


def check(model: Classifier, plans: Plans) -> tuple[np.ndarray, np.ndarray]:
    """Whether each plan is allowed and approved, and its probability if it is allowed."""
    ok = is_allowed(plans)
    probability = np.full(len(ok), np.nan)
    # The model sees no other rows, since it may not be able to read them.
    states = plans.request.schema.features_of(plans.after[ok])
    probability[ok] = model.probability_of_numbers(states)
    ok[ok] = model.approves_numbers(states, probability[ok])
    return ok & (probability > plans.request.goal.confidence), probability


def is_allowed(plans: Plans) -> np.ndarray:
    """Whether every change keeps the constraints. `Plans.of_moves` has seen to whole steps."""
    room, who = plans.request.room, plans.who
    before, acted, after = plans.before, plans.acted, plans.after
    unchanged = (acted == before) | (np.isnan(acted) & np.isnan(before))
    allowed = room.movable[who] & (room.lowest[who] <= acted) & (acted <= room.highest[who])
    for j, values in room.known_values.items():
        allowed[:, j] &= np.isin(acted[:, j], values)
    ok = (unchanged | allowed).all(axis=1) & ((~unchanged).sum(axis=1) <= room.max_changes[who])
    if plans.request.effects.need_settling:
        ok &= (np.isnan(after) == np.isnan(before)).all(axis=1)
        for j, values in room.known_values.items():
            ok &= np.isin(after[:, j], values) | ~(np.abs(after[:, j] - before[:, j]) > 0)
    if not room.continuous:
        ok &= ~(plans.request.schema.holds_code(after) & (after != before)).any(axis=1)
    for rule in room.rules:
        ok &= (rule.excess(after, who) <= 0).any(axis=1)
    return ok


def score(plans: Plans) -> dict[str, np.ndarray]:
    """The cost, features changed, violations and UPS of each plan."""
    prices, sizes, who = plans.request.prices, plans.sizes, plans.who
    scores = {"cost": price(sizes, prices.weights[who]), "changed": (sizes > 0).sum(axis=1)}
    if not prices.has_order:
        return scores | dict.fromkeys(("violations", "ups"), np.full(len(who), np.nan))
    ranked = prices.ranked[who]
    n_ranked = ranked.sum(axis=1)
    by_rank = np.argsort(prices.rank, axis=1)[:, : n_ranked.max(initial=1)]
    ranked_sizes = np.take_along_axis(sizes * ranked, by_rank[who], axis=1)
    least = np.take_along_axis(plans.request.room.hair / prices.scale, by_rank, axis=1)
    violations = count_violations(ranked_sizes, least[who])
    strayed = ((sizes > 0) & ~ranked).any(axis=1)
    ups = metrics.ups_from_counts(violations, n_ranked, strayed)
    return scores | {"violations": violations, "ups": ups}
