import numpy as np
import pandas as pd
import pytest

from driftmix import GMMVRD, DriftMixture, make_stream, prequential, prequential_chunks, read_chunks


@pytest.mark.parametrize("kind", [DriftMixture, GMMVRD])
def test_a_file_in_chunks_scores_as_it_does_in_memory(kind, tmp_path):
    X, y, _ = make_stream("V5", 0)
    table = pd.DataFrame(X, columns=["a", "b"])
    table.assign(y=y).to_csv(tmp_path / "stream.csv", index=False)
    chunks = read_chunks(tmp_path / "stream.csv", chunk_size=777)
    result, whole = (
        prequential_chunks(kind(random_state=0), chunks),
        prequential(kind(random_state=0), table, y),
    )
    assert result.accuracy == whole.accuracy
    assert result.model.events_.equals(whole.events)
    assert result.chunks["events"].sum() == len(whole.events)
    assert result.confusion.sum(axis=1).tolist() == np.bincount(y[200:]).tolist()
    with pytest.raises(ValueError, match="used up"):
        prequential_chunks(kind(), chunks)
