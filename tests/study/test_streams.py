from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from driftmix import GMMVRD, IGMMCD, OGMMFVRD, Dynse, Stream, make_stream, prequential, seed_for
from driftmix.streams.generators import GENERATORS
from driftmix_study.pipeline.checks import read_sections
from driftmix_study.pipeline.project import read_params
from driftmix_study.streams.checks import check_stream_parameters
from driftmix_study.streams.driftmixture.cases import whole
from driftmix_study.streams.driftmixture.experiments import Plan, compare, grade_events
from driftmix_study.streams.methods import Methods
from driftmix_study.streams.replication.descriptions import check_generator
from driftmix_study.streams.replication.experiments import ablation_variations, run_variations
from driftmix_study.streams.replication.files import read_published
from driftmix_study.streams.replication.protocol import StreamProtocol, leave_one_in_30
from driftmix_study.streams.replication.results import PUBLISHED

# What a separate implementation of the same rules scores on the published files.
REPLICA = {
    GMMVRD(ridge=1e-6, random_state=0): [0.799, 0.817, 0.760, 0.810, 0.843, 0.837, 0.838],
    IGMMCD(0.05, log_density_floor=-745): [0.745, 0.757, 0.727, 0.797, 0.837, 0.682, 0.665],
    Dynse(standardise=False, random_state=0): [0.840, 0.824, 0.787, 0.857, 0.886, 0.851, 0.852],
}


@pytest.mark.parametrize("model", REPLICA, ids=repr)
def test_the_papers_settings_match_a_separate_implementation(fetched, model):
    files = read_published()
    accuracies = [prequential(model, *files[name][:2]).accuracy for name in GENERATORS]
    assert_allclose(accuracies, REPLICA[model], atol=0.02)


@pytest.mark.parametrize("variant", ["as run", "as described"])
@pytest.mark.parametrize("method", ["GMM-VRD", "IGMM-CD", "Dynse"])
def test_the_replication_works_in_the_units_of_the_data(method, variant):
    model = Methods(read_params("stream_methods")).build(method, "synthetic", variant)
    assert not model.fit([[0.0], [1.0]], [0, 1])._state.units.learned


def test_ogmmfvrd_matches_its_published_row(fetched):
    files = read_published()
    printed = PUBLISHED["follow_up"]
    for name, (X, y, _) in files.items():
        window = 50 if name in GENERATORS else 200
        models = [OGMMFVRD(window, ridge=1e-6, random_state=s) for s in range(3)]
        accuracy = np.mean([prequential(model, X, y).accuracy for model in models])
        assert accuracy == pytest.approx(printed[name], abs=0.02), name


def test_generators_match_the_published_files(fetched):
    files = read_published()
    assert min(check_generator(name, files[name])["p_value"] for name in GENERATORS) > 0.01


def test_real_streams_are_read_whole(fetched):
    files = read_published()
    counted = [(files[n].X.shape, np.bincount(files[n].y)[1]) for n in ["PAKDD", "ELEC", "NOAA"]]
    assert counted == [((50000, 28), 9874), ((27549, 4), 16104), ((18159, 8), 12461)]


def test_each_row_is_left_out_by_one_fold():
    rows = np.arange(95)
    stream = Stream(rows[:, None], rows, np.array([40]))
    left_out = [np.setdiff1d(rows, leave_one_in_30(stream, fold).y) for fold in range(30)]
    assert_array_equal(left_out[3], [3, 33, 63, 93])
    assert_array_equal(np.sort(np.concatenate(left_out)), rows)
    assert leave_one_in_30(stream, 3).drifts == [38]


@pytest.mark.parametrize(
    ("section", "change", "cause"),
    [
        ("stream_grids", {"GMM-VRD": {"windowsize": [50]}}, "windowsize"),
        ("stream_protocol", {"rnus": 3}, "rnus"),
        ("stream_protocol", {"runs": 31}, "only 30 folds"),
        ("stream_methods", {"Mine": {"class": "GMVRD"}}, "GMVRD"),
        ("stream_methods", {"Mine": {"synthetic": {}}}, "Mine names no class"),
        ("stream_methods", {"Mine": {"class": "GMMVRD", "rael": {}}}, "rael"),
        ("stream_methods", {"Mine": {"class": "Dynse", "timed": {"batch_size": 0}}}, "batch_size"),
        ("stream_ablation", {"GMMVRD": {"None": {}}}, "no entry 'GMMVRD'"),
        ("stream_detectors", {"Mine": {"name": "DMM"}}, "DMM"),
        ("driftmixture_runs", {"ablation": ["tress"]}, "tress"),
    ],
)
def test_a_slip_in_the_parameters_fails_before_any_run(section, change, cause):
    check_stream_parameters(params := read_sections())
    params[section] |= change
    with pytest.raises(ValueError, match=f"under {section}: .*{cause}"):
        check_stream_parameters(params)


def test_each_kind_of_stream_gets_its_settings():
    methods = Methods(read_params("stream_methods"))
    kinds = ["synthetic", "real", "further", "timed"]
    assert [methods.build("IGMM-CD", kind).initial_scale for kind in kinds] == [0.05, 10, 0.05, 1]
    assert [methods.build("GMM-VRD", kind).window_size for kind in kinds] == [50, 200, 200, 200]
    model = methods.build("GMM-VRD", "real", "as run", window_size=7)
    assert (model.window_size, model.warning_buffer) == (7, "stale")


@pytest.fixture
def one_process(project):
    with joblib.parallel_config("sequential"):
        yield


def test_a_run_of_table_3_is_seeded_by_its_stream_and_number(one_process):
    methods, protocol = Methods(read_params("stream_methods")), StreamProtocol(7, 2, 200, 250)
    variations = ablation_variations({"GMM-VRD": {"Same": {}, "Fixed": {"adapt": False}}})
    streams = {"synthetic": {"V9": protocol.draws()["V9"]}, "real": {}}
    scores, _ = run_variations(variations, methods, streams, protocol, "Test")
    X, y, _ = make_stream("V9", seed_for(7, "V9", 1))
    model = GMMVRD(ridge=1e-6, adapt=False, random_state=seed_for(7, "V9", 1, "model"))
    line = scores.set_index(["data", "method", "change", "run"]).loc["V9", "GMM-VRD", "Fixed", 1]
    assert line["accuracy"] == prequential(model, X, y).accuracy


def test_a_new_entry_joins_the_comparison_with_driftmixture(one_process):
    entries = {"DriftMixture": {"class": "PreviousLabel"}, "Mine": {"class": "MajorityClass"}}
    y = np.arange(400) % 4 == 0
    cases = [whole(np.ones((400, 1)), y, "stress", "Every fourth")]
    scores = compare(Methods(entries), cases, Plan(0, 2, 1, {"late": {"delay": 1}}, [], {}))
    expected = [["DriftMixture", 0, 0.5], ["DriftMixture", 1, 0.5], ["Mine", 0, 0.75]]
    assert scores[["method", "run", "accuracy"]].to_numpy().tolist() == expected


def test_a_change_is_caught_only_by_its_own_kind_and_in_time():
    kinds = ["real", "real", "real", "virtual", "real"]
    events = pd.DataFrame({"row": [50, 1030, 2010, 2020, 3200], "kind": kinds})
    stream = None, np.zeros(4000), [1000, 2000, 3000], "real"
    assert grade_events(SimpleNamespace(events=events), stream) == {
        "changes": 3,
        "caught": 1,
        "wrong_kind": 1,
        "total_delay": 30,
        "false_events": 2,
        "stationary_rows": 3400,
    }
