import matplotlib.pyplot as plt
from chapters import defined_in

import recourse_book as rb

before_and_after = defined_in("advise").before_and_after


def marks(ax):
    return {
        line.get_label(): line.get_xdata()[0] for line in ax.lines if line.get_label()[0] != "_"
    }


def test_each_strip_marks_the_present_and_the_advised_value(numeric_loans):
    model = rb.train_mlp(numeric_loans, epochs=15, learning_rate=0.02)
    applicant = model.rejected(numeric_loans.test).head(1)
    label, order = applicant.index[0], ["debts", "yearly income"]
    result = rb.find_recourse(model, applicant, order=order)
    figure = before_and_after(result, label)
    plt.close(figure)
    probability, *strips = figure.axes
    assert marks(probability)["Now"] <= 0.5 < marks(probability)["Advice"]
    for ax, name in zip(strips, order, strict=True):
        now, advised = applicant.loc[label, name], result.counterfactuals.loc[label, name]
        assert ax.get_ylabel() == name
        assert marks(ax) == {"Now": now} | ({"Advice": advised} if advised != now else {})


def test_without_advice_only_the_present_is_marked(numeric_loans):
    model = rb.train_mlp(numeric_loans, epochs=15, learning_rate=0.02)
    applicant = model.rejected(numeric_loans.test).head(1)
    result = rb.find_recourse(model, applicant, order=["years"], confidence=1 - 1e-12)
    figure = before_and_after(result, applicant.index[0])
    plt.close(figure)
    assert [list(marks(ax)) for ax in figure.axes] == [["Now"], ["Now"]]
