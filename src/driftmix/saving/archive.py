"""The file: a ZIP archive of `model.json` and NumPy arrays. docs/saving.md describes it."""

import json
import zlib
from collections.abc import Callable
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from driftmix.atomic import replacing
from driftmix.saving.selection import SELECTION_MODELS
from driftmix.saving.streams import STREAM_MODELS, describe_stream, restore_stream
from driftmix.saving.values import decode, encode, qualified_name

FORMAT, VERSION = "driftmix model", 1


class Codec(NamedTuple):
    kind: Any
    describe: Callable[[Any], dict[str, Any]]
    restore: Callable[[Any, dict[str, Any]], None]


_CODECS = [Codec(kind, describe_stream, restore_stream) for kind in STREAM_MODELS]
_CODECS += [Codec(kind, *functions) for kind, functions in SELECTION_MODELS.items()]
CODECS = {codec.kind.__name__: codec for codec in _CODECS}


def save(model: Any, path: str | PathLike[str]) -> None:
    """Write a fitted model of this package. A file at `path` is replaced only by a whole one."""
    codec = CODECS.get(type(model).__name__)
    if codec is None or codec.kind is not type(model):
        raise TypeError(
            f"save takes {', '.join(CODECS)}, not {qualified_name(model)}. Call save(model, path), "
            "with a RiverAdapter's `model_`; store other libraries' models with joblib."
        )
    check_is_fitted(model)
    members: dict[str, bytes] = {}

    def store(array: NDArray[Any]) -> str:
        np.save(buffer := BytesIO(), array, allow_pickle=False)
        members[name := f"{len(members)}.npy"] = buffer.getvalue()
        return name

    content = {
        "format": FORMAT,
        "version": VERSION,
        "estimator": codec.kind.__name__,
        "parameters": model.get_params(deep=False),
        "classes": model.classes_,
        "n_features": model.n_features_in_,
        "feature_names": getattr(model, "feature_names_in_", None),
        "transform_output": getattr(model, "_sklearn_output_config", {}).get("transform"),
        "fitted": codec.describe(model),
    }
    text = json.dumps(encode(content, store), indent=1)
    with replacing(Path(path).expanduser()) as temporary, ZipFile(temporary, "w") as archive:
        for name, data in {"model.json": text.encode(), **members}.items():
            archive.writestr(ZipInfo(name), data, ZIP_DEFLATED)


class NewerFormatError(ValueError):
    """The file is whole, but a later release wrote it."""


def _read(archive: ZipFile) -> Any:
    stored = json.loads(archive.read("model.json"))
    if stored["format"] != FORMAT:
        raise ValueError("another format")
    if stored["version"] > VERSION:
        raise NewerFormatError(
            f"{archive.filename} has format version {stored['version']}, which is newer than "
            f"this driftmix reads ({VERSION}). Upgrade driftmix."
        )
    content = decode(stored, lambda name: np.load(BytesIO(archive.read(name)), allow_pickle=False))
    codec = CODECS[content["estimator"]]
    model = codec.kind(**content["parameters"])
    model.classes_, model.n_features_in_ = content["classes"], content["n_features"]
    if content["feature_names"] is not None:
        model.feature_names_in_ = content["feature_names"]
    if content["transform_output"] is not None:
        model.set_output(transform=content["transform_output"])
    codec.restore(model, content["fitted"])
    return model


def load(path: str | PathLike[str]) -> Any:
    """Read a model that `save` wrote. No code in the file is run."""
    with Path(path).expanduser().open("rb") as file:
        try:
            with ZipFile(file) as archive:
                return _read(archive)
        except NewerFormatError:
            raise
        except (
            BadZipFile,
            EOFError,
            LookupError,
            OSError,
            RuntimeError,
            TypeError,
            ValueError,
            zlib.error,
        ) as error:
            raise ValueError(
                f"{path} is truncated or damaged, or is no saved driftmix model "
                f"({type(error).__name__}: {error}). Copy it again, or save the model anew."
            ) from error
