import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from driftmix import GMMVRD, IGMMCD, OGMMFVRD, Dynse, Stream, prequential
from driftmix_study.pipeline.project import read_params
from driftmix.streams.generators import GENERATORS
from driftmix_study.streams.replication.descriptions import check_generator
from driftmix_study.streams.replication.experiments import Study
from driftmix_study.streams.replication.files import read_published
from driftmix_study.streams.replication.results import PUBLISHED
from driftmix_study.streams.replication.trials import leave_one_in_30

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
    model = Study(read_params("stream_methods"), read_params("stream_protocol"), {}).model(
        method, variant, "V5"
    )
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


def test_a_misspelt_argument_fails_before_any_run(project):
    study = Study(read_params("stream_methods"), read_params("stream_protocol"), {})
    with pytest.raises(TypeError, match="windowsize"):
        study.grids({"GMM-VRD": {"windowsize": [50]}})
    with pytest.raises(TypeError, match="rnus"):
        Study(read_params("stream_methods"), {"rnus": 3}, {})
