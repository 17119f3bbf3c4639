"""Files that are whole as archives but make no sense, or are too large, as models."""

import json
import random
import tracemalloc
from functools import reduce
from io import BytesIO
from operator import getitem
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import pytest

from driftmix import GMMVRD, load, save
from tests.saving.examples import answers, stream

FOLDER = Path(__file__).parent
X, y = stream()
VALUES = [-2, 0, 1, 10**6, 10**15, 0.5, np.nan, np.inf, "text", None, [], [1, 2]]
CHANGES = {
    "zero": np.zeros_like,
    "negative": lambda a: -a - 2,
    "large": lambda a: a + 10**6,
    "huge": lambda a: a * 1e300,
    "missing": lambda a: a * np.nan,
    "reversed": np.flip,
    "shorter": lambda a: a[:-1],
    "narrower": lambda a: a[..., :1],
    "longer": lambda a: np.concatenate([a] * 9),
    "deeper": lambda a: a[None],
    "small type": lambda a: a.astype(np.int8),
    "text": lambda a: a.astype(str),
}


def members_of(file):
    with ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def written(members, path):
    with ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


def places(value, place=()):
    """The keys that lead to each entry, with only the first of a list."""
    yield place
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value[:1])):
            yield from places(value[key], (*place, key))


def mutations(members):
    for place in list(places(json.loads(members["model.json"])))[1:]:
        yield from ((place, value) for value in VALUES)
    for name in sorted(members.keys() - {"model.json"}):
        yield from ((name, change) for change in CHANGES)


def mutated(members, place, change):
    if isinstance(place, str):
        with np.errstate(all="ignore"):
            array = np.load(BytesIO(members[place]))
            np.save(data := BytesIO(), CHANGES[change](1 * array))
        return members | {place: data.getvalue()}
    content = json.loads(members["model.json"])
    reduce(getitem, place[:-1], content)[place[-1]] = change
    return members | {"model.json": json.dumps(content)}


def is_refused(path):
    """A file that loads must go on without an error."""
    try:
        model = load(path)
    except ValueError:
        return True
    names = model._column_names
    rows = X.to_numpy()[:400, : model.n_features_in_]
    rows = pd.DataFrame(rows, columns=names) if names else rows
    answers(model, rows, np.resize(getattr(model, "classes_", 0), 400))
    return False


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("file", sorted(FOLDER.glob("version_*/*.driftmix")), ids=lambda f: f.stem)
def test_a_changed_member_is_refused_or_harmless(file, tmp_path):
    members = members_of(file)
    sample = random.Random(0).sample(list(mutations(members)), 25)
    assert sum(is_refused(written(mutated(members, *m), tmp_path / "m")) for m in sample) > 5


@pytest.mark.parametrize(
    ("name", "place", "change"),
    [
        ("IGMMCD", ("gaussians", "classes"), "zero"),  # more than its class has room for
        ("DriftMixture", ("trees", 0, "variables"), "reversed"),  # a walk that never ends
        ("DriftMixture", ("scaling", "centres"), "missing"),
        ("GMMVRD_ADWIN", ("detector", "sizes"), "reversed"),
        ("Dynse", ("rows",), "narrower"),
    ],
)
def test_what_would_mislead_a_kernel_is_refused(name, place, change, tmp_path):
    members = members_of(FOLDER / "version_1" / f"{name}.driftmix")
    array = reduce(getitem, place, json.loads(members["model.json"])["fitted"]["model"])["value"]
    with pytest.raises(ValueError, match="damaged"):
        load(written(mutated(members, array, change), tmp_path / "m"))


def test_huge_sizes_are_refused_before_memory_is_taken(tmp_path):
    members = members_of(FOLDER / "version_1/OGMMFVRD.driftmix")
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**9,)}
    np.lib.format.write_array_header_1_0(declared := BytesIO(), header)
    files = [members | {"0.npy": declared.getvalue()}, mutated(members, ("n_features",), 10**8)]
    for name in ["window_size", "pool_size", "max_components"]:
        files.append(mutated(members, ("fitted", "parameters_in_force", name), 10**8))
    paths = [written(file, tmp_path / f"{n}") for n, file in enumerate(files)]
    with ZipFile(tmp_path / "packed", "w", ZIP_DEFLATED) as archive:
        archive.writestr("model.json", members["model.json"] + b" " * 10**7)
    tracemalloc.start()
    for path in [*paths, tmp_path / "packed"]:
        with pytest.raises(ValueError, match=r"limit is 250 MB.*max_megabytes"):
            load(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6


def test_save_writes_no_file_that_load_would_refuse(tmp_path):
    model, path = GMMVRD(3 * 10**6).fit(X[:100], y[:100]), tmp_path / "m"
    with pytest.raises(ValueError, match="raise max_megabytes"):
        save(model, path)
    assert not list(tmp_path.iterdir())
    save(model, path, max_megabytes=400)
    assert load(path, max_megabytes=400).n_rows_seen_ == 100
