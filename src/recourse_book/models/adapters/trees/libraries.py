"""The trees of scikit-learn and of the boosting libraries in one form. No other is imported."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from scipy.special import logit as log_odds
from sklearn.base import BaseEstimator

from recourse_book.models.tolerance import OfFrame


class Tree(NamedTuple):
    """An entry a node. A leaf's `left` is −1. A node in `sets` sends those codes left."""

    left: np.ndarray
    right: np.ndarray
    column: np.ndarray
    threshold: np.ndarray
    missing_left: np.ndarray
    value: np.ndarray
    sets: dict[int, np.ndarray]


LEAF = -1, -1, 0, 0.0, False  # those entries for a leaf, up to its value


@dataclass(frozen=True)
class Fitted:
    """Trees that send x ≤ threshold left. The score is `base` plus `rate` times the leaves' sum.

    `columns` turns what the estimator is given into the numbers that its trees compare.
    """

    trees: list[Tree]
    columns: OfFrame
    rate: float = 1.0
    base: float = 0.0
    is_vote: bool = False


def reader_for(model: BaseEstimator) -> Callable | None:
    """The function that reads this kind of estimator, if it is made of trees."""
    readers: dict[str, Callable] = {
        "DecisionTreeClassifier": _votes,
        "RandomForestClassifier": _votes,
        "ExtraTreesClassifier": _votes,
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
    return next(filter(None, kinds), None)


def read_trees(model: BaseEstimator, favourable: list[int]) -> Fitted:
    """An estimator's trees, whose score is that of its favourable classes."""
    read: Any = reader_for(model)
    if read is _votes:
        return read(model, favourable)
    if len(model.classes_) > 2:
        raise ValueError("It has a score for each of three classes or more.")
    fitted = read(model)
    return fitted if favourable == [1] else replace(fitted, rate=-fitted.rate, base=-fitted.base)


def table_as_tree(columns: list[int], table: np.ndarray) -> Tree:
    """A tree that looks a value up. Each of the columns holds a position along one axis."""
    blocks = [(table, np.zeros(table.ndim))]
    rows = []
    for block, corner in blocks:  # which grows on the way
        if block.min() == block.max():
            rows.append((*LEAF, block.flat[0]))
            continue
        axis = np.argmax(block.shape)
        place = len(blocks)
        half = block.shape[axis] // 2
        rows.append((place, place + 1, columns[axis], corner[axis] + half - 0.5, False, 0.0))
        low, high = np.split(block, [half], axis)
        blocks += [(low, corner), (high, corner + half * (np.arange(table.ndim) == axis))]
    return Tree._make([*zip(*rows, strict=True), {}])


def _votes(model: BaseEstimator, favourable: list[int]) -> Fitted:
    voters = [part.tree_ for part in getattr(model, "estimators_", [model])]
    trees = [_sklearn_tree(tree, tree.value[:, 0, favourable].sum(axis=1)) for tree in voters]
    return Fitted(trees, _dense, 1 / len(trees), is_vote=True)


def _gradient_boosting(model: BaseEstimator) -> Fitted:
    if model.init not in (None, "zero"):
        raise ValueError("It starts from another model, `init`.")
    trees = [_sklearn_tree(part.tree_, part.tree_.value[:, 0, 0]) for [part] in model.estimators_]
    base = model._raw_predict_init(np.zeros((1, model.n_features_in_), np.float32)).item()
    times = 2 if model.loss == "exponential" else 1
    return Fitted(trees, _dense, times * model.learning_rate, times * base)


def _sklearn_tree(tree: Any, value: np.ndarray) -> Tree:
    children = tree.children_left, tree.children_right
    return Tree(*children, tree.feature, tree.threshold, tree.missing_go_to_left, value, {})


def _histogram_boosting(model: BaseEstimator) -> Fitted:
    trees = []
    for [predictor] in model._predictors:
        nodes = predictor.nodes
        bits = predictor.raw_left_cat_bitsets
        listed = np.unpackbits(bits.astype("<u4").view(np.uint8), axis=1, bitorder="little")
        with_set = np.flatnonzero(nodes["is_categorical"]).tolist()
        sets = {n: np.flatnonzero(listed[nodes["bitset_idx"][n]]) for n in with_set}
        left = np.where(nodes["is_leaf"], -1, nodes["left"].astype(int))
        fields = nodes["right"], nodes["feature_idx"], nodes["num_threshold"]
        trees.append(Tree(left, *fields, nodes["missing_go_to_left"], nodes["value"], sets))
    base = model._baseline_prediction.item()
    return Fitted(trees, lambda rows: model._preprocess_X(rows, reset=False), base=base)


def _lightgbm(model: BaseEstimator) -> Fitted:
    dump = model.booster_.dump_model()
    trees = []
    for tree in dump["tree_info"]:
        nodes = [tree["tree_structure"]]
        rows = []
        sets = {}
        for n, node in enumerate(nodes):  # which grows on the way
            if "leaf_coeff" in node:
                raise ValueError("Its leaves are linear models.")
            if "leaf_value" in node:
                rows.append((*LEAF, node["leaf_value"]))
                continue
            threshold = node["threshold"]
            missing_left = node["default_left"]
            if node["decision_type"] == "==":
                sets[n] = list(map(int, threshold.split("||")))
                threshold = 0
                missing_left = False
            elif node["missing_type"] == "None":  # a missing value is then read as 0
                missing_left = threshold >= 0
            place = len(nodes)
            rows.append((place, place + 1, node["split_feature"], threshold, missing_left, 0.0))
            nodes += [node["left_child"], node["right_child"]]
        trees.append(Tree._make([*zip(*rows, strict=True), sets]))
    rate = float(dump.get("objective", "").partition("sigmoid:")[2] or 1)

    def columns(rows: pd.DataFrame) -> np.ndarray:
        marker = 0 if getattr(model, "zero_as_missing", False) else np.nan
        return _dense(_coded(rows, dump["pandas_categorical"]), np.float64, marker)

    return Fitted(trees, columns, rate / (len(trees) if dump["average_output"] else 1))


def _xgboost(model: BaseEstimator) -> Fitted:
    learner = json.loads(model.get_booster().save_raw("json"))["learner"]
    booster = learner["gradient_booster"]
    objective = learner["objective"]["name"]
    if booster["name"] != "gbtree":
        raise ValueError(f"Its booster is {booster['name']}, not gbtree.")
    if objective.startswith("multi"):
        raise ValueError(f"Its objective is {objective}, not binary:logistic.")
    grown = booster["model"]
    # Where each round's trees end. Without early stopping, every round counts.
    end = grown["iteration_indptr"][1:][getattr(model, "best_iteration", -1)]
    trees = []
    for tree in grown["trees"][:end]:
        codes = np.split(tree["categories"], tree["categories_segments"][1:])
        sets = dict(zip(tree["categories_nodes"], codes, strict=False))
        # It sends a set's codes right, and x < threshold left. A leaf's "threshold" is its value.
        swap = np.array(tree["split_type"]) == 1
        number = np.array(tree["split_conditions"], np.float32)
        children = np.array([tree["left_children"], tree["right_children"]])
        left, right = np.where(swap, children[::-1], children)
        splits = tree["split_indices"], np.nextafter(number, -np.inf), swap != tree["default_left"]
        trees.append(Tree(left, right, *splits, number, sets))

    def columns(rows: pd.DataFrame) -> np.ndarray:
        return _dense(_coded(rows, []), missing=model.missing, absent=np.nan)

    start = float(learner["learner_model_param"]["base_score"].strip("[]"))
    return Fitted(trees, columns, base=log_odds(start))


def _catboost(model: BaseEstimator) -> Fitted:
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        model.save_model(str(path), format="json")
        dump = json.loads(path.read_bytes())
    if "oblivious_trees" not in dump or model.get_all_params()["loss_function"].startswith("Multi"):
        raise ValueError("Fit it with grow_policy='SymmetricTree' and loss_function='Logloss'.")
    if any(len(ctr["elements"]) > 1 for ctr in dump["features_info"].get("ctrs", [])):
        raise ValueError("It splits on combinations of features, unless max_ctr_complexity=1.")
    # Bit d of a leaf's number is the answer at depth d, so the library itself does the splitting.
    trees = []
    places: dict = {}  # for each distinct split: its column, and a tree and depth that ask it
    for t, tree in enumerate(dump["oblivious_trees"]):
        splits = enumerate(split["split_index"] for split in tree["splits"] or [])
        own = [places.setdefault(split, (len(places), t, depth))[0] for depth, split in splits]
        trees.append(table_as_tree(own, np.reshape(tree["leaf_values"], [2] * len(own), order="F")))
    _, in_tree, depth = np.array(list(places.values())).T
    rate, [base] = dump["scale_and_bias"]
    return Fitted(trees, lambda x: model.calc_leaf_indexes(x)[:, in_tree] >> depth & 1, rate, base)


def _explainable_boosting(model: BaseEstimator) -> Fitted:
    trees = []
    places: dict = {}  # a column for each feature and way of binning it
    for term, table in zip(model.term_features_, model.term_scores_, strict=True):
        axes = [(j, min(len(term), len(model.bins_[j])) - 1) for j in term]  # pairs have wider bins
        trees.append(table_as_tree([places.setdefault(axis, len(places)) for axis in axes], table))

    def positions(column: pd.Series, bins: dict | np.ndarray) -> np.ndarray:
        if isinstance(bins, dict):  # the last bin is for a label that it never saw
            labels = column.astype(str)
            found = labels.map(bins).fillna(labels.str.removesuffix(".0").map(bins))  # 12.0 is "12"
            found = found.fillna(max(bins.values(), default=0) + 1)
        else:
            found = np.digitize(column.to_numpy(dtype=float, na_value=np.nan), bins) + 1
        return np.where(column.isna(), 0, found)

    def columns(rows: pd.DataFrame) -> np.ndarray:
        rows = pd.DataFrame(rows)
        return np.stack([positions(rows.iloc[:, j], model.bins_[j][k]) for j, k in places]).T

    return Fitted(trees, columns, base=model.intercept_.item())


def _coded(rows: pd.DataFrame, levels: list[list]) -> pd.DataFrame:
    """A frame's categories as their codes, among the levels that the library stored."""
    if not isinstance(rows, pd.DataFrame):
        return rows
    rows = rows.copy()
    for k, (name, column) in enumerate(rows.select_dtypes("category").items()):
        codes = (column.cat.set_categories(levels[k]) if levels else column).cat.codes
        rows[name] = codes.where(codes >= 0)
    return rows


def _dense(
    rows: pd.DataFrame, precision: type = np.float32, missing: float = np.nan, absent: float = 0
) -> np.ndarray:
    """The rows as a library rounds them. `absent` is what a sparse matrix leaves out."""
    if issparse(rows):
        stored = rows.tocoo()
        rows = np.full(rows.shape, absent, dtype=float)
        rows[stored.row, stored.col] = stored.data
    numbers = pd.DataFrame(rows).to_numpy(dtype=precision, na_value=np.nan).astype(float)
    return np.where(numbers == precision(missing), np.nan, numbers)
