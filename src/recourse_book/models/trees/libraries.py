"""The trees of scikit-learn and of the boosting libraries in one form. No other is imported."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from scipy.special import logit as log_odds
from sklearn import ensemble
from sklearn.tree import DecisionTreeClassifier

from recourse_book.models.sklearn.parts import markers_of

VOTERS = (DecisionTreeClassifier, ensemble.RandomForestClassifier, ensemble.ExtraTreesClassifier)


class Tree(NamedTuple):
    """An entry a node. A leaf's `left` is −1. A node in `sets` sends those codes left."""

    left: Any
    right: Any
    column: Any
    threshold: Any
    missing_left: Any
    value: Any
    sets: dict[int, Any]


@dataclass(frozen=True)
class Fitted:
    """Trees that send x ≤ threshold left. The score is `base` plus `rate` times the leaves' sum.

    `columns` turns what the estimator is given into the numbers that its trees compare.
    """

    trees: list[Tree]
    columns: Callable[[Any], np.ndarray]
    rate: float = 1.0
    base: float = 0.0


def reader_for(model: Any) -> Callable[[Any, list[int]], Fitted] | None:
    """The function that reads this kind of estimator, given its favourable classes."""
    readers = {
        "GradientBoostingClassifier": _gradient_boosting,
        "HistGradientBoostingClassifier": _histogram_boosting,
        "LGBMClassifier": _lightgbm,
        "LGBMBooster": _lightgbm,
        "XGBClassifier": _xgboost,
        "XGBBooster": _xgboost,
        "CatBoostClassifier": _catboost,
        "ExplainableBoostingClassifier": _explainable_boosting,
    }
    kinds = (readers.get(kind.__name__) for kind in type(model).__mro__)
    return _votes if isinstance(model, VOTERS) else next(filter(None, kinds), None)


def table_as_tree(columns: list[int], table: np.ndarray) -> Tree:
    """A tree that looks a value up. Each of the columns holds a position along one axis."""
    blocks, rows = [(table, np.zeros(table.ndim))], []
    for block, corner in blocks:  # which grows on the way
        if block.min() == block.max():
            rows.append((-1, -1, 0, 0.0, False, block.flat[0]))
            continue
        axis, place = int(np.argmax(block.shape)), len(blocks)
        half = block.shape[axis] // 2
        rows.append((place, place + 1, columns[axis], corner[axis] + half - 0.5, False, 0.0))
        low, high = np.split(block, [half], axis)
        blocks += [(low, corner), (high, corner + half * (np.arange(table.ndim) == axis))]
    return Tree._make([*zip(*rows, strict=True), {}])


def _votes(model: Any, favourable: list[int]) -> Fitted:
    voters = [part.tree_ for part in getattr(model, "estimators_", [model])]
    trees = [_sklearn_tree(tree, tree.value[:, 0, favourable].sum(axis=1)) for tree in voters]
    return Fitted(trees, lambda rows: _dense(rows, np.float32), 1 / len(trees))


def _gradient_boosting(model: Any, _: list[int]) -> Fitted:
    if model.init not in (None, "zero"):
        raise ValueError("It starts from another model, `init`.")
    trees = [_sklearn_tree(part.tree_, part.tree_.value[:, 0, 0]) for [part] in model.estimators_]
    base = model._raw_predict_init(np.zeros((1, model.n_features_in_), np.float32)).item()
    times = 2 if model.loss == "exponential" else 1
    return Fitted(
        trees, lambda rows: _dense(rows, np.float32), times * model.learning_rate, times * base
    )


def _sklearn_tree(tree: Any, value: np.ndarray) -> Tree:
    children = tree.children_left, tree.children_right
    return Tree(*children, tree.feature, tree.threshold, tree.missing_go_to_left, value, {})


def _histogram_boosting(model: Any, _: list[int]) -> Fitted:
    trees = []
    for [predictor] in model._predictors:
        nodes, bits = predictor.nodes, predictor.raw_left_cat_bitsets
        listed = np.unpackbits(bits.astype("<u4").view(np.uint8), axis=1, bitorder="little")
        with_set = np.flatnonzero(nodes["is_categorical"]).tolist()
        sets = {n: np.flatnonzero(listed[nodes["bitset_idx"][n]]) for n in with_set}
        left = np.where(nodes["is_leaf"], -1, nodes["left"].astype(int))
        fields = nodes["right"], nodes["feature_idx"], nodes["num_threshold"]
        trees.append(Tree(left, *fields, nodes["missing_go_to_left"], nodes["value"], sets))
    base = model._baseline_prediction.item()
    return Fitted(trees, lambda rows: model._preprocess_X(rows, reset=False), base=base)


def _lightgbm(model: Any, _: list[int]) -> Fitted:
    dump, trees = model.booster_.dump_model(), []
    for tree in dump["tree_info"]:
        nodes, rows, sets = [tree["tree_structure"]], [], {}
        for n, node in enumerate(nodes):  # which grows on the way
            if "leaf_coeff" in node:
                raise ValueError("Its leaves are linear models.")
            if "leaf_value" in node:
                rows.append((-1, -1, 0, 0.0, False, node["leaf_value"]))
                continue
            threshold, missing_left = node["threshold"], node["default_left"]
            if node["decision_type"] == "==":
                sets[n], threshold, missing_left = list(map(int, threshold.split("||"))), 0, False
            elif node["missing_type"] == "None":  # a missing value is then read as 0
                missing_left = threshold >= 0
            place = len(nodes)
            rows.append((place, place + 1, node["split_feature"], threshold, missing_left, 0.0))
            nodes += [node["left_child"], node["right_child"]]
        trees.append(Tree._make([*zip(*rows, strict=True), sets]))
    rate = float(dump.get("objective", "").partition("sigmoid:")[2] or 1)

    def columns(rows: Any) -> np.ndarray:
        return _dense(_coded(rows, dump["pandas_categorical"]), np.float64, *markers_of(model))

    return Fitted(trees, columns, rate / (len(trees) if dump["average_output"] else 1))


def _xgboost(model: Any, _: list[int]) -> Fitted:
    learner, trees = json.loads(model.get_booster().save_raw("json"))["learner"], []
    if (kind := learner["gradient_booster"]["name"]) != "gbtree":
        raise ValueError(f"Its booster is {kind}, not gbtree.")
    if (kind := learner["objective"]["name"]).startswith("multi"):
        raise ValueError(f"Its objective is {kind}, not binary:logistic.")
    grown = learner["gradient_booster"]["model"]
    end = grown["iteration_indptr"][getattr(model, "best_iteration", -2) + 1]
    for tree in grown["trees"][:end]:
        codes = np.split(tree["categories"], tree["categories_segments"][1:])
        sets = dict(zip(tree["categories_nodes"], codes, strict=False))
        # It sends a set's codes right, and x < threshold left. A leaf's "threshold" is its value.
        swap, number = np.array(tree["split_type"]) == 1, np.float32(tree["split_conditions"])
        children = np.array([tree["left_children"], tree["right_children"]])
        left, right = np.where(swap, children[::-1], children)
        splits = tree["split_indices"], np.nextafter(number, -np.inf), swap != tree["default_left"]
        trees.append(Tree(left, right, *splits, number, sets))

    def columns(rows: Any) -> np.ndarray:
        return _dense(_coded(rows, []), np.float32, model.missing, absent=np.nan)

    start = float(learner["learner_model_param"]["base_score"].strip("[]"))
    return Fitted(trees, columns, base=float(log_odds(start)))


def _catboost(model: Any, _: list[int]) -> Fitted:
    with TemporaryDirectory() as folder:
        model.save_model(str(path := Path(folder, "model.json")), format="json")
        dump = json.loads(path.read_bytes())
    if "oblivious_trees" not in dump or model.get_all_params()["loss_function"].startswith("Multi"):
        raise ValueError("Fit it with grow_policy='SymmetricTree' and loss_function='Logloss'.")
    if any(len(ctr["elements"]) > 1 for ctr in dump["features_info"].get("ctrs", [])):
        raise ValueError("It splits on combinations of features, unless max_ctr_complexity=1.")
    # Bit d of a leaf's number is the answer at depth d, so the library itself does the splitting.
    trees, places = [], dict[int, tuple[int, int, int]]()
    for t, tree in enumerate(dump["oblivious_trees"]):
        splits = enumerate(split["split_index"] for split in tree["splits"] or [])
        own = [places.setdefault(split, (len(places), t, depth))[0] for depth, split in splits]
        trees.append(table_as_tree(own, np.reshape(tree["leaf_values"], [2] * len(own), order="F")))
    (_, in_tree, depth), (rate, [base]) = np.array([*places.values()]).T, dump["scale_and_bias"]
    return Fitted(trees, lambda x: model.calc_leaf_indexes(x)[:, in_tree] >> depth & 1, rate, base)


def _explainable_boosting(model: Any, _: list[int]) -> Fitted:
    trees, places = [], dict[tuple[int, int], int]()
    for term, table in zip(model.term_features_, model.term_scores_, strict=True):
        axes = [(j, min(len(term), len(model.bins_[j])) - 1) for j in term]  # pairs have wider bins
        trees.append(table_as_tree([places.setdefault(axis, len(places)) for axis in axes], table))

    def positions(column: pd.Series, bins: Any) -> np.ndarray:
        if isinstance(bins, dict):  # the last bin is for a label that it never saw
            labels = column.astype(str)
            found = labels.map(bins).fillna(labels.str.removesuffix(".0").map(bins))  # 12.0 is "12"
            found = found.fillna(max(bins.values(), default=0) + 1)
        else:
            found = np.digitize(column.to_numpy(dtype=float, na_value=np.nan), bins) + 1
        return np.where(column.isna(), 0, found)

    def columns(rows: Any) -> np.ndarray:
        rows = pd.DataFrame(rows)
        return np.stack([positions(rows.iloc[:, j], model.bins_[j][k]) for j, k in places]).T

    return Fitted(trees, columns, base=model.intercept_.item())


def _coded(rows: Any, levels: list[Any]) -> Any:
    """A frame's categories as their codes, among the levels that the library stored."""
    if not isinstance(rows, pd.DataFrame):
        return rows
    rows = rows.copy()
    for k, (name, column) in enumerate(rows.select_dtypes("category").items()):
        codes = (column.cat.set_categories(levels[k]) if levels else column).cat.codes
        rows[name] = codes.where(codes >= 0)
    return rows


def _dense(rows: Any, precision: type, missing: float = np.nan, absent: float = 0) -> np.ndarray:
    """The rows as a library rounds them. `absent` is what a sparse matrix leaves out."""
    if issparse(rows):
        stored, rows = rows.tocoo(), np.full(rows.shape, float(absent))
        rows[stored.row, stored.col] = stored.data
    numbers = pd.DataFrame(rows).to_numpy(dtype=precision, na_value=np.nan).astype(float)
    return np.where(numbers == precision(missing), np.nan, numbers)
