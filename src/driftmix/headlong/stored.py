"""What HeadlongDA and its selected model store, for `k` classes and `d` variables."""

import numpy as np

from driftmix.core.storing import SMALLEST, UNBOUNDED, Walker, declare_codes, require
from driftmix.headlong.blend import NORMAL
from driftmix.headlong.cells import Mender
from driftmix.headlong.diagnosis import Isolation
from driftmix.headlong.gaps import GapModel
from driftmix.headlong.kernel_ridge import KernelModel
from driftmix.headlong.procedure import Fitted
from driftmix.headlong.screening import Flags
from driftmix.headlong.selected import Alone
from driftmix.selection.kernels.densities import Parameters
from driftmix.selection.ridge import RidgeModel
from driftmix.selection.scaling import Scaling
from driftmix.selection.search import Search
from driftmix.selection.stored import declare_classes, declare_scaling, declare_typicality
from driftmix.selection.typicality import Typicality


def _axes(walk: Walker, d: int) -> None:
    walk.floats("axes", "rank", d, **UNBOUNDED)
    walk.floats("spectrum", "rank", **UNBOUNDED)


def _mender(walk: Walker, d: int) -> None:
    walk.floats("knees centres scales errors", d, **UNBOUNDED)
    walk.floats("bounds reach", 2, d, **UNBOUNDED)
    _axes(walk, d)
    walk.floats("ridge", low=SMALLEST)
    walk.floats("limit", low=0)


def _ridge(walk: Walker, k: int, d: int) -> None:
    walk.floats("means", k, d, **UNBOUNDED)
    walk.floats("sizes", k, **UNBOUNDED)
    _axes(walk, d)
    walk.floats("shrinkage", low=SMALLEST, high=1)


def _kernel(walk: Walker, k: int, d: int) -> None:
    walk.floats("knots", "knots", d, **UNBOUNDED)
    walk.floats("scales", d, **UNBOUNDED)
    walk.floats("landmarks", "landmarks", d, **UNBOUNDED)
    walk.floats("width", **UNBOUNDED)
    walk.floats("coefficients", "landmarks", k, **UNBOUNDED)
    walk.floats("intercepts", k, **UNBOUNDED)


def _gaps(walk: Walker, k: int, d: int) -> None:
    walk.ints("columns", "telling", below=d)
    walk.floats("present missing", "telling", k, high=0)
    walk.floats("limit", low=0)


def _flags(walk: Walker, k: int) -> None:
    walk.floats("floor centre spread", **UNBOUNDED)
    walk.floats("volumes alpha log_eta", k, **UNBOUNDED)


def _isolation(walk: Walker, k: int, d: int) -> None:
    walk.floats("landmarks", "landmarks", d, **UNBOUNDED)
    walk.floats("limits", k, **UNBOUNDED)


def _blend(walk: Walker, k: int, d: int, n_members: int) -> None:
    """What the blend of all variables and that of the selected ones both have."""
    walk.part("mender", Mender, _mender, d, optional=True)
    walk.part("scaling", Scaling, declare_scaling, d)
    walk.part("typicality", Typicality, declare_typicality, k, d, optional=True)
    walk.part("gaps", GapModel, _gaps, k, d)
    walk.floats("weights", n_members, **UNBOUNDED)
    walk.floats("offsets", k, **UNBOUNDED)


def _alone(walk: Walker, k: int, d: int) -> None:
    walk.part("classes=model", Parameters, declare_classes, k, d)
    kernel = walk.part("kernel", KernelModel, _kernel, k, d, optional=True)
    _blend(walk, k, d, 2 if kernel else 1)


def _fitted(walk: Walker, k: int, d: int) -> None:
    columns = walk.ints("columns", "selected", below=d)
    require((np.diff(columns) > 0).all(), "sorted columns")
    alone = walk.part("alone", Alone, _alone, k, len(columns))
    kernels = walk.part("kernels", KernelModel, _kernel, k, d, many=True)
    require(len(kernels) in ([1, 3] if alone.kernel else [0]), "all kernels or none")
    _blend(walk, k, d, NORMAL + bool(alone.kernel) + len(kernels))
    walk.part("ridge", RidgeModel, _ridge, k, d)
    walk.part("flags", Flags, _flags, k)
    walk.part("isolation", Isolation, _isolation, k, d, optional=True)
    walk.part("search", Search, lambda search: search.fields("selected path"))
    walk.fields("covariance")
    walk.floats("frequency", d, **UNBOUNDED)
    n = len(walk.ints("batches", "rows"))
    walk.floats("bad wrong", n, **UNBOUNDED)
    require((walk.ints("bad_cells", "cells", 2) < (n, d)).all(), "bad cells within the table")


def _inputs(walk: Walker, d: int) -> None:
    declare_codes(walk)
    walk.floats("ranges=_ranges", d, 2)


def declare_headlong(walk: Walker, k: int, d: int) -> None:
    _inputs(walk, d)
    fitted = walk.part("learned=_fitted", Fitted, _fitted, k, d)
    names = walk.fields("column_names=_column_names")
    from_all = walk.fields("predicts_from_all=_blended", bool)
    if walk.loading:
        walk.holder._adopt(fitted, walk.holder.classes_, names, from_all)


def declare_selected(walk: Walker, k: int, d: int) -> None:
    _inputs(walk, d)
    walk.fields("column_names=columns_")
    walk.part("alone=_alone", Alone, _alone, k, d)
