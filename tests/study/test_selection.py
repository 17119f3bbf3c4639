import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from statsmodels.regression.mixed_linear_model import MixedLM

from driftmix import ContaminatedDesign
from driftmix_study.pipeline.project import read_params
from driftmix_study.selection.replication.mixed_models import Model, diagnose, fit_mixed
from driftmix_study.selection.replication.settings import Settings
from driftmix_study.selection.replication.trials import Protocol, simulate


@pytest.mark.parametrize(("pooled", "shares"), [(False, [0.1, 0.2]), (True, [0.11, 0.11])])
def test_the_generator(pooled, shares):
    design = ContaminatedDesign("MD", "SCBSNSV", 2, False, 5, pooled_alpha=pooled)
    X, y, bad = design.draw(200_000, 0)
    covariance = np.eye(5)
    covariance[1, 2] = covariance[2, 1] = 0.8
    assert y.mean() == pytest.approx(0.1, abs=0.003)
    assert_allclose([bad[y == g].mean() for g in (0, 1)], shares, atol=0.007)
    assert_allclose(X[(y == 1) & ~bad].mean(axis=0), [0, 3, 0, 3, 0], atol=0.03)
    assert_allclose(np.cov(X[(y == 0) & ~bad].T), covariance, atol=0.02)
    assert_allclose(np.cov(X[(y == 1) & bad].T) / 30, covariance, atol=0.1)


@pytest.mark.parametrize(
    ("structure", "variables", "accuracy"),
    [("IND", [1, 3], 0.826), ("SCBSNSV", [1, 2, 3], 0.891), ("SCBSV", None, 0.807)],
)
def test_bayes_accuracy_matches_a_separate_calculation(structure, variables, accuracy):
    design = ContaminatedDesign("VO", structure)
    X, y, _ = design.draw(50_000, 0)
    assert np.mean(design.bayes_rule(X, variables) == y) == pytest.approx(accuracy, abs=0.006)


def test_the_design_has_96_settings(project):
    protocol = Protocol(**read_params("selection_protocol"))
    settings = pd.DataFrame(
        t.labels for t in Settings(**read_params("selection_design")).tasks(protocol)
    )
    few = settings.eval("n_features == 4 or (n_classes == 2 and balanced)")
    assert len(settings.drop_duplicates()) == 96
    assert settings["n_rows"].tolist() == np.where(few, 320, 2000).tolist()


def test_a_failed_fit_keeps_its_line():
    runs = simulate(ContaminatedDesign(n_features=40), 80, Protocol(0, 2, 0.75, 100, "VVV"))
    assert runs["failed"].tolist() == [False, False, True] * 2
    assert runs["fresh_accuracy"].isna().equals(runs["failed"])


def grouped(group_sd):
    rng, groups = np.random.default_rng(0), pd.Series(np.arange(600) // 3)
    predictors = pd.DataFrame(
        {"one": 1.0, "within": np.arange(600) % 3 == 0, "between": groups % 2}
    )
    noise = group_sd * rng.normal(size=200)[groups] + 0.02 * rng.normal(size=600)
    return Model(
        predictors.astype(float) @ [0.9, 0.01, -0.05] + noise, predictors.astype(float), groups
    )


def test_the_mixed_model_equals_the_closed_form_for_balanced_groups():
    model = grouped(0.05)
    table = fit_mixed(*model)
    coefficients = np.linalg.lstsq(model.predictors, model.response)[0]
    residuals = (model.response - model.predictors @ coefficients).to_numpy().reshape(200, 3)
    within = residuals.var(axis=1).sum() * 3 / 399
    between = (residuals.mean(axis=1) ** 2).sum() / 198 - within / 3
    assert_allclose(table["estimate"], [*coefficients, between, within], rtol=1e-3)
    with pytest.warns(match="boundary"):
        expected = MixedLM(*model).fit().resid
    assert_allclose(diagnose(model, table)["residual"], expected, atol=1e-5)


@pytest.mark.filterwarnings("ignore")
def test_degenerate_mixed_models_finish_or_explain():
    response, predictors, groups = grouped(0)
    assert fit_mixed(response, predictors, groups)["estimate"].iloc[-2] < 1e-4
    with pytest.raises(ValueError, match="does not vary"):
        fit_mixed(0 * response + 1, predictors, groups)
    with pytest.raises(ValueError, match="combinations of others"):
        fit_mixed(response, predictors.assign(again=1.0), groups)
