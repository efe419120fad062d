"""The score of a forest or of boosted trees, as a function of a program's variables."""

import numpy as np
from scipy.sparse import coo_array, hstack
from scipy.special import expit

from recourse_book.methods.milp.edges import Edges
from recourse_book.methods.milp.moves import Moves
from recourse_book.models.trees import Trees
from recourse_book.problem import Problem

# In ranges of a feature. In a wider box the solver could not tell edges apart.
WIDEST_SWING = 100
# In logit. It outweighs the first margin of a proof, so that a score at the cut-off is tried too.
TIE = 2e-5
# With more, a smaller budget is tried first, so that something is proved in time.
MOST_LEAVES = 2500


def too_wide(trees: Trees, moves: Moves) -> int | None:
    """The feature in which the box must be cut before it can be solved, if any."""
    edges, schema = Edges(trees, moves), moves.problem.schema
    matters = np.isin(range(len(schema)), trees.feature[edges.size < np.inf]) & ~schema.unordered
    stretch = matters * moves.problem.stretch[moves.box.i].numpy()
    return moves.too_wide(stretch[:, None] * moves.change, WIDEST_SWING)


def too_large(trees: Trees, moves: Moves) -> bool:
    """Whether the program would have so many leaves that it might never be solved."""
    return len(_within_reach(trees, Edges(trees, moves))[0]) - len(trees.roots) > MOST_LEAVES


def ceiling(trees: Trees, moves: Moves) -> float:
    """What the logit cannot exceed in the box: each tree at its best leaf within reach."""
    leaves, *_ = _within_reach(trees, Edges(trees, moves))
    firsts = np.searchsorted(leaves, trees.roots)
    rate, constant = as_logit(trees, moves.problem)
    return float(rate * np.maximum.reduceat(trees.value[leaves], firsts).sum() + constant)


def encode(trees: Trees, moves: Moves) -> tuple[np.ndarray, float]:
    """Add the leaves to the program. Return the logit's coefficients, and its constant."""
    edges, program = Edges(trees, moves), moves.program
    leaves, answers, is_open = _within_reach(trees, edges)
    tree = np.searchsorted(trees.roots, leaves, "right") - 1

    needs = trees.paths(leaves)
    leaf, question, right = needs[:, is_open[needs[1]]]
    keys, row = np.unique((tree[leaf] * len(answers) + question) * 2 + right, return_inverse=True)
    question, right = keys // 2 % len(answers), keys % 2

    turns = trees.turns[question].astype(float)
    used = np.unique(turns.indices)
    used = used[edges.size[used] < np.inf]
    turns = turns[:, used]
    sides, shares = edges.encode(used), program.variables(len(leaves))
    # The leaves that need an answer share no more than 1 if it is given, and else nothing.
    sign = 2.0 * right - 1
    given = 1 - right + sign * (answers[question] - turns @ edges.is_above[used])
    members = coo_array((np.ones(len(leaf)), (row, leaf)), shape=(len(keys), len(leaves)))
    program.require_all(
        hstack([turns * -sign[:, None], members]), np.append(sides, shares), most=given
    )
    in_tree = coo_array((np.ones(len(leaves)), (tree, np.arange(len(leaves)))))
    program.require_all(in_tree, shares, least=1, most=1)
    rate, constant = as_logit(trees, moves.problem)
    logit = np.zeros(len(program.top))
    logit[shares] = rate * trees.value[leaves]
    return logit, constant


def _within_reach(trees: Trees, edges: Edges) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The leaves that the box and its budget allow, in order; each question's answer at the
    origin; and whether that can change."""
    box, problem = edges.moves.box, edges.moves.problem
    answers = trees.answers(edges.is_above, np.isnan(edges.now))
    # To change an answer, its feature must cross at least the nearest of its edges.
    toll = np.full(len(answers), np.inf)
    np.minimum.at(toll, trees.turns.tocoo().row, edges.size[trees.turns.indices])
    weights, cone = problem.weights[box.i].numpy(), box.cone[::-1]
    node, leaves = trees.roots, []
    sizes = np.tile(np.abs(box.origin), (len(node), 1))
    while len(node):
        is_leaf = trees.children[node, 0] == node
        leaves.append(node[is_leaf])
        node, sizes = node[~is_leaf], sizes[~is_leaf]
        question, further = trees.asks[node], sizes.copy()
        place = np.arange(len(node)), trees.about[question]
        further[place] = np.maximum(further[place], toll[question])
        further[:, cone] = np.maximum.accumulate(further[:, cone], axis=1)
        cost, changes = further @ weights, np.count_nonzero(further, axis=1)
        fits = (cost < box.budget * (1 + 1e-9)) & (changes <= int(problem.max_changes[box.i]))
        turned = trees.children[node, 1 - answers[question]][fits]
        node = np.append(trees.children[node, answers[question]], turned)
        sizes = np.vstack([sizes, further[fits]])
    return np.sort(np.concatenate(leaves)), answers, toll < np.inf


def as_logit(trees: Trees, problem: Problem) -> tuple[float, float]:
    """The logit as a line in the leaves' sum. For a vote, that is its tangent at the threshold."""
    tie = TIE * (trees.may_win_ties or not trees.is_vote)
    if not trees.is_vote:
        return 1.0, trees.base + tie
    share = float(expit(problem.threshold))
    rate = 1 / (share * (1 - share))
    return rate, problem.threshold - rate * share + tie
