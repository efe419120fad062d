import os
import random
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import recourse_book as rb
from recourse_book.models.relu_stack import ReluStack


def test_the_seed_alone_decides_the_network(credit):
    first, again, other = (
        rb.train_mlp(credit, seed=seed, epochs=2).probability(credit.test) for seed in (0, 0, 1)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)


def test_training_leaves_global_random_state_alone(credit):
    def states():
        legacy = np.random.get_state()  # noqa: NPY002
        return random.getstate(), legacy[1].tolist(), legacy[2], torch.get_rng_state().tolist()

    before = states()
    rb.train_mlp(credit, epochs=1)
    assert states() == before


def test_the_epoch_with_the_least_validation_loss_is_kept(credit):
    model = rb.train_mlp(credit, learning_rate=0.02, epochs=16)
    best = int(model.history["validation_loss"].idxmin())
    assert best < 16
    stopped = rb.train_mlp(credit, learning_rate=0.02, epochs=best)
    np.testing.assert_array_equal(model.probability(credit.test), stopped.probability(credit.test))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(3))
def test_no_hidden_layer_is_as_good_as_logistic_regression_on_long_tails(seed):
    draw = np.random.default_rng(seed)
    table = pd.DataFrame(draw.lognormal(0, [1, 2, 2.5], (3000, 3)), columns=list("abc"))
    merit = table @ [0.3, -0.5, 0.3] + draw.logistic(size=len(table))
    data = rb.load_table(table.assign(ok=(merit > 0).astype(int)), target="ok", favourable=1)
    peer = make_pipeline(StandardScaler(), LogisticRegression())
    peer.fit(data.train, data.labels[data.train.index])
    model = rb.train_mlp(data, hidden=(), seed=seed)
    truth = data.labels[data.test.index]
    least = roc_auc_score(truth, peer.predict_proba(data.test)[:, 1]) - 0.005
    assert roc_auc_score(truth, model.probability(data.test)) > least
    first, second = (other.probability(data.test) for other in rb.retrain(model, n=2))
    assert not np.allclose(first, second)
    assert roc_auc_score(truth, first) > least - 0.01


@pytest.mark.skipif(not os.environ.get("RECOURSE_BOOK_HELOC"), reason="needs RECOURSE_BOOK_HELOC")
def test_heloc_test_accuracy_is_at_least_70_per_cent():
    data = rb.load_heloc()
    assert rb.train_mlp(data).accuracy(data.test) >= 0.7


@pytest.mark.parametrize(
    "options", [{"seed": -1}, {"epochs": 0}, {"hidden": (8, 0)}, {"learning_rate": 0}]
)
def test_a_bad_setting_is_refused_by_name(credit, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        rb.train_mlp(credit, **options)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("widths", [(5, 1), (5, 7, 1), (5, 7, 4, 3, 1)])
def test_a_stack_has_the_slope_that_autograd_finds(widths, dtype):
    generator = torch.Generator().manual_seed(0)
    stack = ReluStack(
        [
            (torch.randn(m, n, generator=generator), torch.randn(m, generator=generator))
            for n, m in pairwise(widths)
        ]
    )
    inputs = torch.randn(50, 5, generator=generator, dtype=dtype)
    leaf = inputs.clone().requires_grad_()
    expected = stack(leaf)
    logit, slope = stack.logit_and_slope(inputs)
    torch.testing.assert_close(logit, expected.detach())
    torch.testing.assert_close(slope, torch.autograd.grad(expected.sum(), leaf)[0])
    assert slope.any()
    assert torch.equal(inputs, leaf)


def test_advice_from_the_books_own_network_loads_no_adapter():
    program = (
        "import sys, recourse_book as rb\n"
        "model = rb.train_mlp(rb.load_german_credit(), epochs=1, cutoff=0.9)\n"
        "rb.find_recourse(model, model.rejected(model.data.test).head(1), 'wachter')\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "recourse_book.methods.wachter" in loaded
    assert "recourse_book.models.adapters" not in loaded
