"""Fetching other people's data from pinned addresses. Nothing ever stands in for them."""

import os
import shutil
from pathlib import Path

import pandas as pd
import pooch

from driftmix.atomic import replacing, write_text
from driftmix.pipeline.project import cache_folder, root

MANIFEST = Path(__file__).with_name("datasets.csv")


def raw_folder(group: str) -> Path:
    return root() / "data/raw" / group


def _obtain(file: str, sha256: str, url: str) -> Path:
    """A checked copy of the file. Raises OSError if there is none, ValueError if it differs."""
    local = os.environ.get("DRIFTMIX_DATA")
    if not local:
        cache = cache_folder() / "downloads"
        return Path(pooch.retrieve(url, sha256, file, cache, downloader=pooch.HTTPDownloader()))
    path = root() / Path(local).expanduser() / file
    if pooch.file_hash(str(path)) != sha256:
        raise ValueError(f"{path} does not have the SHA-256 {sha256}. Replace it with {url}")
    return path


def fetch(manifest: Path = MANIFEST) -> pd.DataFrame:
    """Put each file that can be had in `data/raw`, and return what became of each.

    If `DRIFTMIX_DATA` is set, only that folder is read and the network is not touched.
    """
    files = pd.read_csv(manifest).assign(available=True)
    pooch.get_logger().setLevel("WARNING")
    for index, (group, file, sha256, url, _) in files.iterrows():
        target = raw_folder(group) / file
        try:
            source = _obtain(file, sha256, url)
        except OSError as error:
            print(f"MISSING {file}: {error}")
            files.loc[index, "available"] = False
            target.unlink(missing_ok=True)
        else:
            with replacing(target) as temporary:
                shutil.copyfile(source, temporary)
    for group, status in files.groupby("group"):
        listing = status[["file", "available"]].to_csv(index=False, lineterminator="\n")
        write_text(raw_folder(str(group)) / "status.csv", listing)
    return files[["group", "file", "available"]]
