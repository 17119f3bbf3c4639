"""The simulation's settings, laid out from `params.yaml` as tasks."""

from dataclasses import dataclass
from itertools import product
from typing import Any

from driftmix.comparison.runs import Task
from driftmix.selection.generators import ContaminatedDesign
from driftmix_study.selection.replication.trials import Protocol


@dataclass(frozen=True)
class Settings:
    factors: dict[str, list[Any]]
    alpha: list[float]
    eta: list[float]
    pooled_alpha: bool
    rows: int
    more_rows: int

    def design(self, **levels: Any) -> ContaminatedDesign:
        fixed: dict[str, Any] = {
            "alpha": self.alpha,
            "eta": self.eta,
            "pooled_alpha": self.pooled_alpha,
        }
        return ContaminatedDesign(**fixed | levels)

    def n_rows(self, design: ContaminatedDesign) -> int:
        """More rows where a class would otherwise have fewer training rows than variables."""
        crowded = design.priors.min() * self.rows < 1.5 * design.n_features
        return self.more_rows if crowded else self.rows

    def tasks(self, protocol: Protocol) -> list[Task]:
        tasks = []
        for values in product(*self.factors.values()):
            levels = dict(zip(self.factors, values, strict=True))
            design = self.design(**levels)
            n_rows = self.n_rows(design)
            tasks.append(Task(levels | {"n_rows": n_rows}, (design, n_rows, protocol)))
        return tasks
