from dataclasses import replace
from io import BytesIO

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

from driftmix import Comparison, Style
from driftmix.drawing.style import legend_above, method_looks

METHODS = ["mine", "GMM-VRD", "_$x", "DriftMixture"]


@pytest.fixture
def result():
    levels = {"data": list("hgfedcba"), "method": METHODS, "run": range(3)}
    scores = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)
    noise = np.random.default_rng(0).normal(0, 0.03, len(scores))
    scores["accuracy"] = 0.7 + 0.02 * scores["method"].map(METHODS.index) + noise
    scores["log_loss"] = 1 - scores["accuracy"]
    parts = scores.merge(pd.DataFrame({"row": [100, 200]}), how="cross")
    return Comparison(scores, parts, *3 * [scores[:0]])


def means_of(result, method):
    return result.scores.query("method == @method")["accuracy"].to_numpy().reshape(8, 3).mean(1)


def test_paired_tests_equal_scipys_with_holms_correction(result):
    tests = result.paired_tests(against="DriftMixture")
    assert tests["other"].tolist() == METHODS[:3]
    for line in tests.itertuples():
        ours, other = means_of(result, line.method), means_of(result, line.other)
        assert line.p_value == pytest.approx(stats.wilcoxon(ours, other).pvalue)
        interval = stats.ttest_rel(ours, other).confidence_interval()
        assert (line.low, line.high) == pytest.approx(interval)
        assert (line.wins, line.losses) == (sum(ours > other), sum(ours < other))
    tests = result.paired_tests().sort_values("p_value")
    holm = (tests["p_value"] * np.arange(6, 0, -1)).cummax().clip(upper=1)
    assert tests["p_holm"].tolist() == pytest.approx(holm.tolist())


def test_the_rank_test_equals_scipys_and_knows_that_a_loss_is_bad(result):
    expected = stats.friedmanchisquare(*(means_of(result, method) for method in METHODS))
    assert result.rank_test().p_value == pytest.approx(expected.pvalue)
    assert result.rank_test("log_loss").ranks.equals(result.rank_test().ranks)
    assert result.rank_test().ranks.index[0] == "DriftMixture"


def test_the_lower_loss_wins(result):
    by_loss, by_accuracy = result.paired_tests("log_loss"), result.paired_tests()
    assert by_loss[["wins", "losses"]].equals(by_accuracy[["wins", "losses"]])
    assert by_loss["difference"].tolist() == pytest.approx((-by_accuracy["difference"]).tolist())


def test_rounding_errors_are_no_wins(result):
    accuracy = np.where(result.scores["method"] == "mine", 0.1 + 0.2, 0.3)
    tied = replace(result, scores=result.scores.query("run == 0").assign(accuracy=accuracy[::3]))
    assert (tied.paired_tests()["p_value"] == 1).all() and tied.rank_test().p_value == 1


def test_an_unknown_name_gets_the_known_ones(result):
    with pytest.raises(ValueError, match="log_loss"):
        result.means("logloss")
    with pytest.raises(ValueError, match="log_loss"):
        result.plot_scores(Figure().subplots(), "logloss")
    with pytest.raises(ValueError, match="'h', 'g'"):
        result.plot_over_time(Figure().subplots(), "z")


def test_the_plot_of_scores_shows_means_and_sds(result):
    ax = result.plot_scores(Figure().subplots())
    assert [label.get_text() for label in ax.get_xticklabels()] == list("hgfedcba")
    points, _, (bars,) = ax.containers[0]
    assert points.get_ydata().tolist() == pytest.approx(means_of(result, "mine"))
    assert np.ptp(bars.get_segments()[0][:, 1]) == pytest.approx(
        2 * result.scores["accuracy"][:3].std()
    )


def test_a_method_has_one_colour_in_every_plot_even_where_another_failed(result):
    result = replace(result, parts=result.parts.query("method != 'mine'"))
    dots = result.plot_scores(Figure().subplots()).containers
    lines = result.plot_over_time(Figure().subplots(), "a").lines
    colours = {dot.get_label(): dot[0].get_color() for dot in dots}
    assert colours == {line.get_label(): line.get_color() for line in lines}
    assert len(set(colours.values())) == len(METHODS)
    assert colours["GMM-VRD"] == method_looks(["GMM-VRD"])["GMM-VRD"].color


def test_a_style_holds_while_drawing_and_leaves_the_users_settings_alone(result):
    with matplotlib.rc_context({"font.size": 20, "axes.facecolor": "black"}):
        before = matplotlib.rcParams.copy()
        with Style(font_size=7).page(0.5) as figure:
            left, right = figure.subplots(1, 2)
            result.plot_scores(left)
            result.plot_ranks(right)
            legend_above(figure)
            figure.savefig(BytesIO())
        assert left.yaxis.label.get_fontsize() == 7 and left.get_facecolor() == (1, 1, 1, 1)
        assert len(figure.legends[0].get_texts()) == len(METHODS)
        with pytest.raises(ZeroDivisionError), Style().column(1):
            raise ZeroDivisionError
        assert matplotlib.rcParams.copy() == before
