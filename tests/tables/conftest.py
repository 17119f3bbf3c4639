import pandas as pd
import pytest


@pytest.fixture
def saved(tmp_path):
    """Writes text, bytes or a frame under a name, and gives the path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        if not isinstance(content, pd.DataFrame):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        else:
            writers = {".xlsx": content.to_excel, ".parquet": content.to_parquet}
            writers.get(path.suffix, content.to_csv)(path, index=False)
        return path

    return save
