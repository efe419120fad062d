"""From the arrays of a request and an answer to the plain record that `words` reads."""

from collections.abc import Mapping

import numpy as np

from recourse_book.advice.literal import literal_ends
from recourse_book.advice.words.record import Answer, Change
from recourse_book.advice.words.wording import Words
from recourse_book.data.formulas import Formula
from recourse_book.models.classifier import Classifier
from recourse_book.problem.check import score
from recourse_book.problem.plans import Plans
from recourse_book.problem.request import Request


def record_answer(
    model: Classifier,
    request: Request,
    acted: np.ndarray,
    padding: np.ndarray,
    probability: float,
    words: Mapping[str, Words],
    ranges: bool,
) -> Answer:
    """One answer to one applicant's request: what they do, best liked first, and what follows.

    With `ranges`, the request must be `unlimited`.
    """
    schema, before = request.schema, request.before[0]
    plan = Plans(request, np.array([0]), acted[None])
    after, sizes = plan.after[0], plan.sizes[0]
    follows = np.abs(after - acted) > 0
    # What an action or a formula moves goes without saying, but a knock-on effect is news.
    caused = [e.effect for e in request.effects.equations if not isinstance(e.function, Formula)]
    ends = literal_ends(model, request, acted) if ranges else {}
    changes = []
    for j in np.lexsort([request.prices.rank[0], sizes == 0]).tolist():
        if not (sizes[j] or follows[j]):
            continue
        feature = schema.features[j]
        moves = {feature.name: acted[j] - before[j]}
        table = request.effects.tables.get(j)
        if table:
            for k, amount in zip(table.moved, table.changes[0, int(acted[j])], strict=True):
                moves[schema.names[k]] = amount
        change = Change(
            feature,
            before[j].item(),
            acted[j].item(),
            after[j].item(),
            sizes[j],
            request.room.says[0, j],
            ends.get(j),
            moves,
            words[feature.name],
            padding[j],
            table is not None,
            follows[j] and j in caused,
        )
        changes.append(change)
    scores = {name: own.item() for name, own in score(plan).items()}
    return Answer(changes, probability, model.in_words(probability), scores)
