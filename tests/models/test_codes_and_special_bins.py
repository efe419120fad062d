"""Numbers that a model reads as categories, and values that have a bin of their own."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, KBinsDiscretizer, OneHotEncoder

import recourse_book as rb
from recourse_book import Classifier
from recourse_book.data.dataset import make_dataset

catboost = pytest.importorskip("catboost")
encoders = pytest.importorskip("category_encoders")
glassbox = pytest.importorskip("interpret.glassbox")
optbinning = pytest.importorskip("optbinning")
pytestmark = pytest.mark.filterwarnings("ignore:Missing values detected")
ROWS, TERMS = 600, [12, 36, 60]


def loans(column, effect):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"income": random.integers(10, 40, ROWS), "x": column})
    merit = (table["income"] - 25) / 8 + effect + random.normal(0, 0.7, ROWS)
    return make_dataset(table, (merit > 0).astype(int), 1)


def draw(values):
    return np.random.default_rng(1).choice(values, ROWS)


def fit(estimator, data, **options):
    return estimator.fit(data.train, data.outcomes.loc[data.train.index], **options)


def machine(kind):
    quick = {"interactions": 0, "outer_bags": 1, "max_rounds": 60, "n_jobs": 1}
    return glassbox.ExplainableBoostingClassifier(feature_types=["continuous", kind], **quick)


def card(**binning):
    process = optbinning.BinningProcess(["income", "x"], **binning)
    return optbinning.Scorecard(process, LogisticRegression())


def binned(encoder):
    bins = (KBinsDiscretizer(5, strategy="uniform"), ["income"])
    return make_pipeline(make_column_transformer(bins, (encoder, ["x"])), LogisticRegression())


def by_hand(rows):
    return rows["x"].map({12: 1.0, 36: -0.2, 60: -1.0}).fillna(0).to_frame()


CARDS = {
    "one-hot": lambda: binned(OneHotEncoder(handle_unknown="ignore")),
    "strict one-hot": lambda: binned(OneHotEncoder()),
    "evidence": lambda: binned(encoders.WOEEncoder(cols=["x"])),
    "by hand": lambda: binned(FunctionTransformer(by_hand)),
    "optbinning": lambda: card(categorical_variables=["x"]),
    "nominal": lambda: machine("nominal"),
    "ordinal": lambda: machine(["12", "36", "60"]),
}


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("kind", CARDS)
def test_a_scorecard_whose_categories_are_numbers_is_proved(kind, gaps):
    term = draw([*TERMS, np.nan] if gaps else TERMS)
    data = loans(term, np.nan_to_num(36 - term) / 16)
    estimator = fit(CARDS[kind](), data)
    model = Classifier.from_sklearn(estimator, data)
    assert {j: codes.tolist() for j, codes in model.known_values.items()} == {1: TERMS}
    people = model.rejected(data.test).dropna().head(4)
    states = pd.DataFrame(product(range(10, 40), TERMS), columns=["income", "x"])
    states = states.astype(people.dtypes)
    approved = states[estimator.predict(states) == 1].to_numpy()
    least = [data.schema.changes(row, approved).sum(axis=1).min() for row in people.to_numpy()]
    summary = rb.find_recourse(model, people, "exact").summary
    assert summary["status"].tolist() == ["optimal"] * 4
    assert summary["cost"].tolist() == pytest.approx(least, rel=1e-4)


def test_a_code_that_the_card_never_saw_is_scored_as_the_card_does():
    term = draw(TERMS)
    data = loans(term, (36 - term) / 16)
    estimator = fit(CARDS["one-hot"](), data)
    rows = pd.DataFrame({"income": 25, "x": [6, 13, 24, 59, 90]})
    trees = Classifier.from_sklearn(estimator, data).structure
    assert trees.probability(rows.to_numpy(float)) == pytest.approx(
        estimator.predict_proba(rows)[:, 1]
    )


@pytest.mark.parametrize(
    "name", ["Target", "OneHot", "Ordinal", "Binary", "Count", "LeaveOneOut", "CatBoost", None]
)
def test_only_the_codes_that_were_fitted_on_are_known(name):
    branch = draw([10, 21, 32, 40, 51])
    data = loans(branch, -2 * (branch == 21))
    table = data.features.copy()
    table.loc[data.test.index[0], "x"] = 33
    data = make_dataset(table, data.outcomes, 1)
    if name:
        encoder = getattr(encoders, f"{name}Encoder")(cols=["x"])
        estimator = make_pipeline(encoder, LogisticRegression(max_iter=500))
    else:
        quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
        estimator = catboost.CatBoostClassifier(10, cat_features=["x"], **quiet)
    model = Classifier.from_sklearn(fit(estimator, data), data)
    assert model.known_values[1].tolist() == [10, 21, 32, 40, 51]


@pytest.mark.parametrize(
    "worth",
    [
        lambda x: 9 * (x == 36),
        lambda x: 9 * (x <= 12) - 9 * (x >= 60),
        lambda x: x.astype("Int64") / 5,
    ],
)
def test_a_quantity_with_few_values_is_not_taken_for_a_code(worth):
    data = loans(draw(TERMS), 0)
    model = Classifier.from_function(
        lambda rows: rows["income"] + worth(rows["x"]), data, cutoff=30
    )
    assert model.known_values == {}


@pytest.mark.parametrize("pence", [0, 0.25])
def test_a_real_zero_with_a_bin_of_its_own_can_be_reached(pence):
    arrears = draw([-9] * 100 + [0] * 500 + [*np.arange(50, 900) + pence])
    data = loans(arrears, np.where(arrears == 0, 3, -3))
    codes = {"x": {"special_codes": {"clear": [0], "no file": [-9]}}}
    estimator = fit(card(binning_fit_params=codes), data, metric_special="empirical")
    model = Classifier.from_sklearn(estimator, data)
    assert model.data.schema["x"].special_codes == {-9: "no file"}
    people = model.rejected(data.test).query("x > 0").head(3)
    result = rb.find_recourse(model, people, "exact", constraints=rb.Constraints(frozen=["income"]))
    assert result.summary["status"].tolist() == ["optimal"] * 3
    assert result.counterfactuals["x"].tolist() == [0] * 3


def test_a_zero_far_from_every_other_value_is_a_code_but_not_missing():
    score = draw([0] * 100 + [*range(300, 850)])
    data = loans(score, 2 * (score == 0))
    with pytest.warns(UserWarning, match=r"reads 0 as .* in \['x'\]"):
        model = Classifier.from_sklearn(fit(card(special_codes=[0]), data), data)
    assert model.data.schema["x"].special_codes == {0: "a special code"}
