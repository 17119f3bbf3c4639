"""Building what `params.yaml` describes at once, so that a slip fails before any run."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from driftmix.core.parameters import count
from driftmix_study.pipeline.project import read_yaml, root


@contextmanager
def section(name: str) -> Iterator[None]:
    """Names the section in any error."""
    try:
        yield
    except (AttributeError, TypeError, ValueError) as error:
        raise ValueError(f"params.yaml, under {name}: {error}") from None


def check_counts(holder: object, names: str) -> None:
    for name in names.split():
        count(name, getattr(holder, name), minimum=int(name not in ("seed", "warmup")))


def read_sections() -> dict[str, Any]:
    """All of `params.yaml`, which must have the sections that the stages name and no others."""
    params, stages = read_yaml(root() / "params.yaml"), read_yaml(root() / "dvc.yaml")["stages"]
    used = {name for stage in stages.values() for name in stage.get("params", [])}
    if set(params) != used:
        raise ValueError(
            f"params.yaml lacks the sections {sorted(used - set(params))} and has the unknown "
            f"ones {sorted(set(params) - used)}: check their spelling."
        )
    return params
