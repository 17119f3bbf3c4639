"""Gaussian-mixture classifiers for drifting streams and contaminated data."""

from driftmix.drawing.ranks import plot_critical_difference
from driftmix.ranking import rank_test
from driftmix.selection.contaminated import ContaminatedDA
from driftmix.selection.generators import ContaminatedDesign
from driftmix.selection.headlong.estimator import HeadlongDA
from driftmix.selection.holdout import HoldoutAccuracy
from driftmix.selection.search import headlong_search, rank_variables
from driftmix.streams.baselines import MajorityClass, PreviousLabel
from driftmix.streams.changes import make_changing_stream
from driftmix.streams.detectors import ADWIN, DDM, ECDD, EDDM, Detector, Timer
from driftmix.streams.driftmixture.estimator import DriftMixture
from driftmix.streams.dynse import Dynse
from driftmix.streams.evaluation import PrequentialResult, prequential
from driftmix.streams.generators import Stream, make_stream
from driftmix.streams.gmmvrd import GMMVRD
from driftmix.streams.igmmcd import IGMMCD
from driftmix.streams.ogmmfvrd import OGMMFVRD
from driftmix.streams.plots import plot_accuracy_over_time, plot_classes, plot_gaussians
from driftmix.streams.stress import make_stress_stream, spoil

__all__ = [
    "ADWIN",
    "DDM",
    "ECDD",
    "EDDM",
    "GMMVRD",
    "IGMMCD",
    "OGMMFVRD",
    "ContaminatedDA",
    "ContaminatedDesign",
    "Detector",
    "DriftMixture",
    "Dynse",
    "HeadlongDA",
    "HoldoutAccuracy",
    "MajorityClass",
    "PrequentialResult",
    "PreviousLabel",
    "Stream",
    "Timer",
    "headlong_search",
    "make_changing_stream",
    "make_stream",
    "make_stress_stream",
    "plot_accuracy_over_time",
    "plot_classes",
    "plot_critical_difference",
    "plot_gaussians",
    "prequential",
    "rank_test",
    "rank_variables",
    "spoil",
]
