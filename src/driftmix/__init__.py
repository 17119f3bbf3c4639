"""Gaussian-mixture classifiers for drifting streams and contaminated data."""

from driftmix.drawing.ranks import plot_critical_difference
from driftmix.ranking import rank_test
from driftmix.selection.contaminated import ContaminatedDA
from driftmix.selection.generators import ContaminatedDesign
from driftmix.selection.holdout import HoldoutAccuracy
from driftmix.selection.search import headlong_search, rank_variables
from driftmix.streams.baselines import MajorityClass, PreviousLabel
from driftmix.streams.detectors import ECDD, Detector, Timer
from driftmix.streams.dynse import Dynse
from driftmix.streams.evaluation import PrequentialResult, prequential
from driftmix.streams.generators import Stream, make_stream
from driftmix.streams.gmmvrd import GMMVRD
from driftmix.streams.igmmcd import IGMMCD
from driftmix.streams.plots import plot_accuracy_over_time, plot_classes, plot_gaussians

__all__ = [
    "ECDD",
    "GMMVRD",
    "IGMMCD",
    "ContaminatedDA",
    "ContaminatedDesign",
    "Detector",
    "Dynse",
    "HoldoutAccuracy",
    "MajorityClass",
    "PrequentialResult",
    "PreviousLabel",
    "Stream",
    "Timer",
    "headlong_search",
    "make_stream",
    "plot_accuracy_over_time",
    "plot_classes",
    "plot_critical_difference",
    "plot_gaussians",
    "prequential",
    "rank_test",
    "rank_variables",
]
