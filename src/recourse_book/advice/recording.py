"""From the arrays of a request and an answer to the plain record that `words` reads."""

import numpy as np

from recourse_book.advice.ranges import widest_box
from recourse_book.advice.words.record import Answer, Change
from recourse_book.data.formulas import Formula
from recourse_book.models.classifier import Classifier
from recourse_book.problem.check import score
from recourse_book.problem.plans import Plans
from recourse_book.problem.request import Request


def record_answer(
    model: Classifier, request: Request, acted: np.ndarray, padding: np.ndarray, ranges: bool
) -> Answer:
    """One answer to one applicant's request: what they do, best liked first, and what follows."""
    schema, before = request.schema, request.before[0]
    plan = Plans(request, np.array([0]), acted[None])
    after, sizes = plan.after[0], plan.sizes[0]
    follows = np.abs(after - acted) > 0
    # What an action or a formula moves goes without saying, but a knock-on effect is news.
    caused = [e.effect for e in request.effects.equations if not isinstance(e.function, Formula)]
    far = widest_box(model, request, acted)[0] if ranges and not request.room.continuous else None
    changes = []
    for j in np.lexsort([request.prices.rank[0], sizes == 0]).tolist():
        is_action = j in request.effects.tables
        has_range = acted[j] < request.room.highest[0, j] if is_action else not schema.unordered[j]
        if sizes[j] or follows[j]:
            change = Change(
                schema.features[j],
                before[j].item(),
                acted[j].item(),
                after[j].item(),
                sizes[j],
                request.room.says[0, j],
                far[j].item() if far is not None and has_range else None,
                padding[j],
                is_action,
                follows[j] and j in caused,
            )
            changes.append(change)
    probability = model.probability_of_numbers(schema.features_of(after[None])).item()
    scores = {name: own.item() for name, own in score(plan).items()}
    return Answer(changes, probability, model.in_words(probability), scores)
