"""Verdicts on a paper's claims, derived from results."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple


class Finding(NamedTuple):
    verdict: str
    evidence: str


def judge(evidence: str, *parts: object) -> Finding:
    """A claim holds if all its `parts` are true, and partly if some are."""
    verdict = "holds" if all(parts) else "partly holds" if any(parts) else "does not hold"
    return Finding(verdict, evidence)


UNTESTED = Finding("not tested", "The data or the experiment that it needs are missing.")
NOT_APPLICABLE = Finding("–", "")


def judge_all(
    claims: Mapping[str, Callable[[Any, str], Finding]], results: Any, views: Sequence[str]
) -> dict[str, dict[str, Finding]]:
    """Each claim's finding under each view of the results."""

    def finding(rule: Callable[[Any, str], Finding], view: str) -> Finding:
        try:
            return rule(results, view)
        except KeyError:  # a data set or a setting that this run does not have
            return UNTESTED

    return {claim: {view: finding(rule, view) for view in views} for claim, rule in claims.items()}
