"""IGMM-CD: an incremental Gaussian mixture for concept drift."""

from typing import NamedTuple

import numpy as np

from driftmix.arrays import Floats, Ints
from driftmix.parameters import between, count, positive
from driftmix.streams.events import Events, events_from_flags
from driftmix.streams.gaussians import GaussianStreamClassifier
from driftmix.streams.kernels.igmmcd import Settings, run
from driftmix.streams.kernels.mixture import LOG_UNDERFLOW, Mixture, empty_mixture, with_capacity


class State(NamedTuple):
    settings: Settings
    mixture: Mixture


class IGMMCD(GaussianStreamClassifier):
    """Oliveira and Batista's IGMM-CD, by the rules of the program published with GMM-VRD.

    Every row either updates the closest Gaussian of its class or, if it is novel, creates one.
    A class with too many Gaussians loses its lightest. The method is deterministic, and inputs
    are not rescaled.

    Parameters
    ----------
    initial_scale : float
        The standard deviation of a new Gaussian in the units of `X`, σ_ini. The GMM-VRD paper
        takes 0.05 for synthetic streams and 10 for real ones.
    max_components : int
        Gaussians per class, T.
    novelty : float
        A row is novel when π_j exp(−distance² / 2) is below this for its whole class: Cver.
    log_density_floor : float
        On a row where every log weighted density is below this, the Gaussians tie and the oldest
        answers. The default is the program's rule: there its densities underflow to 0. With
        `-numpy.inf` the closest Gaussian always decides, which is much more accurate when
        `initial_scale` is small for the data.

    Attributes
    ----------
    weights_, means_, covariances_, gaussian_classes_ : the current Gaussians.
    events_ : the rows at which a Gaussian was "created" or "removed".
    """

    def __init__(
        self,
        initial_scale: float = 0.05,
        max_components: int = 13,
        *,
        novelty: float = 0.01,
        log_density_floor: float = LOG_UNDERFLOW,
    ) -> None:
        self.initial_scale = initial_scale
        self.max_components = max_components
        self.novelty = novelty
        self.log_density_floor = log_density_floor

    def _start(self, n_features: int) -> State:
        settings = Settings(
            new_variance=positive("initial_scale", self.initial_scale) ** 2,
            novelty=between("novelty", positive("novelty", self.novelty)),
            max_components=count("max_components", self.max_components),
            log_density_floor=between("log_density_floor", self.log_density_floor, -np.inf, 0),
        )
        return State(settings, empty_mixture(0, n_features))

    def _run(self, X: Floats, codes: Ints, proba: Floats) -> Events:
        settings, mixture = self._state
        roomy = with_capacity(mixture, proba.shape[1] * settings.max_components + 2)
        if roomy is not mixture:
            self._state = State(settings, roomy)
        flags = np.zeros(len(X), np.int64)
        run(settings, roomy, X, codes, proba, flags)
        return events_from_flags(flags)
