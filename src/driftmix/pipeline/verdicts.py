"""Verdicts on a paper's claims, derived from results."""

from typing import NamedTuple


class Finding(NamedTuple):
    verdict: str
    evidence: str


def judge(evidence: str, *parts: object) -> Finding:
    """A claim holds if all its `parts` are true, and partly if some are."""
    verdict = "holds" if all(parts) else "partly holds" if any(parts) else "does not hold"
    return Finding(verdict, evidence)


UNTESTED = Finding("not tested", "The data or the experiment that it needs are missing.")
