from .comparison.ranking import paired_tests, rank_test
from .comparison.result import Comparison
from .comparison.runs import Runner, seed_for
from .comparison.streams import compare_streams
from .comparison.tables import Split, compare_tables, make_folds
from .drawing.scores import plot_critical_difference
from .drawing.style import Style
from .saving.archive import load, save
from .selection.clustering import ContaminatedMixture
from .selection.contaminated import ContaminatedDA
from .selection.generators import ContaminatedDesign
from .selection.headlong.estimator import HeadlongDA
from .selection.holdout import HoldoutAccuracy
from .selection.search import headlong_search, rank_variables
from .streams.baselines import MajorityClass, PreviousLabel
from .streams.changes import make_changing_stream
from .streams.chunked import ChunkedResult, prequential_chunks
from .streams.detectors import ADWIN, DDM, ECDD, EDDM, Detector, Timer
from .streams.driftmixture.estimator import DriftMixture
from .streams.dynse import Dynse
from .streams.evaluation import PrequentialResult, prequential
from .streams.generators import Stream, make_stream
from .streams.gmmvrd import GMMVRD
from .streams.igmmcd import IGMMCD
from .streams.monitor.estimator import DriftMonitor
from .streams.monitor.scoring import score_events
from .streams.ogmmfvrd import OGMMFVRD
from .streams.plots import plot_accuracy_over_time, plot_classes, plot_gaussians
from .streams.stress import make_stress_stream, spoil
from .streams.wrappers import as_stream_classifier
from .tables.reading import TableWarning, read_chunks, read_table

__all__ = [
    "ADWIN",
    "DDM",
    "ECDD",
    "EDDM",
    "GMMVRD",
    "IGMMCD",
    "OGMMFVRD",
    "ChunkedResult",
    "Comparison",
    "ContaminatedDA",
    "ContaminatedDesign",
    "ContaminatedMixture",
    "Detector",
    "DriftMixture",
    "DriftMonitor",
    "Dynse",
    "HeadlongDA",
    "HoldoutAccuracy",
    "MajorityClass",
    "PrequentialResult",
    "PreviousLabel",
    "Runner",
    "Split",
    "Stream",
    "Style",
    "TableWarning",
    "Timer",
    "as_stream_classifier",
    "compare_streams",
    "compare_tables",
    "headlong_search",
    "load",
    "make_changing_stream",
    "make_folds",
    "make_stream",
    "make_stress_stream",
    "paired_tests",
    "plot_accuracy_over_time",
    "plot_classes",
    "plot_critical_difference",
    "plot_gaussians",
    "prequential",
    "prequential_chunks",
    "rank_test",
    "rank_variables",
    "read_chunks",
    "read_table",
    "save",
    "score_events",
    "seed_for",
    "spoil",
]
