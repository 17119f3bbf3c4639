"""DriftMixture's long memory, and what it keeps for its reports."""

import numpy as np

from driftmix.core.validation import LARGEST_VALUE
from driftmix.driftmixture.history import EPISODE
from driftmix.driftmixture.index import LEAF, Index
from driftmix.driftmixture.loop import look_up, remember_for_long
from driftmix.driftmixture.mixture import Mixture, empty_mixture
from driftmix.driftmixture.reporting import Reporter
from driftmix.driftmixture.scratch import scratch_for
from driftmix.driftmixture.state import FIRST_FIT, State, with_new_mixture, with_room
from driftmix.monitor.blocks import BLOCK
from driftmix.saving.monitor import describe_watch, restore_watch
from driftmix.saving.values import Stored, fill, fill_fields, indices, pick, require

_SCHEDULE = ["remembered", "until_mixture", "index_credit", "index_grown", "replay_debt"]


def _describe_mixture(mixture: Mixture, n_episodes: int) -> Stored:
    """Views without the padding, in which the whiteners are the right way round."""
    _, places, d, _ = mixture.whiteners.shape
    return mixture._asdict() | {
        "means": mixture.means[..., :places],
        "whiteners": mixture.whiteners[..., :d].swapaxes(2, 3),
        "counts": mixture.counts[..., :n_episodes],
    }


def _describe_index(index: Index, n: int) -> Stored:
    nodes = index.nodes[:, : index.sizes.max()]
    parts = {f"{name}s": nodes[name] for name in ["test", "value", "link"]}
    return parts | {"sizes": index.sizes, "older": index.older[:n].T}


def describe_long_memory(state: State) -> Stored:
    """Rows and episodes are in the order of their places in the ring."""
    now, history = state.progress[0], state.history
    rows = slice(now["remembered"])
    return {
        "schedule": {name: now[name] for name in _SCHEDULE},
        "rows": history.rows[rows],
        "labels": history.labels[rows],
        "episode_weights": history.weights,
        "mixture": _describe_mixture(state.mixture, len(history.weights)),
        "index": _describe_index(state.search, now["remembered"]),
        "old_share": state.old_share,
        "surprises": state.surprises._asdict(),
    }


def describe_reporter(reporter: Reporter) -> Stored:
    return {"monitor": describe_watch(reporter.watch), **pick(reporter, "concepts last_virtual")}


def _restore_index(index: Index, stored: Stored, n: int, d: int) -> None:
    capacity = len(index.older)
    fill(index.sizes, stored["sizes"], low=1, high=capacity)
    views = _describe_index(index, n)
    fill(tests := views["tests"], stored["tests"], low=-d, high=d)
    fill(views["values"], stored["values"], low=-np.inf)
    fill(links := views["links"], stored["links"], low=0)
    fill(views["older"], stored["older"], low=0)
    nodes, sizes = np.arange(tests.shape[1]), index.sizes[:, None]
    whole = np.where(tests == LEAF, links <= n, (links > nodes) & (links < sizes - 1))
    numbers = n - (n - 1 - np.arange(min(n, capacity))) % capacity
    ending = (views["older"] < numbers).all()
    require((whole | (nodes >= sizes)).all() and ending, "whole trees and lists that end")


def restore_long_memory(state: State, stored: Stored) -> State:
    now, d = state.progress[0], len(state.evidence)
    for name in _SCHEDULE:
        now[name] = indices(stored["schedule"][name])
    n, n_classes = int(now["remembered"]), int(now["classes"])
    require(min(now["stored"], 1) <= n <= now["learned"], "the rows that were learned")
    state = with_room(state, EPISODE * len(stored["episode_weights"]) - 1)
    rows, labels, weights = state.history
    require(
        len(labels) >= min(n + now["until_mixture"] + 1, state.options.capacity), "room for rows"
    )
    fill(rows[:n], stored["rows"], low=-LARGEST_VALUE, high=LARGEST_VALUE, gaps=True)
    fill(labels[:n], stored["labels"], low=0, high=n_classes - 1)
    fill(weights, stored["episode_weights"], low=0, high=1)
    _restore_index(state.search, stored["index"], n, d)

    mixture = empty_mixture(n_classes * (now["learned"] >= FIRST_FIT), d, len(weights))
    highest = {"counts": EPISODE, "variables": d - 1, "sizes": mixture.counts.shape[1]}
    for name, view in _describe_mixture(mixture, len(weights)).items():
        limits = {"low": 0, "high": highest[name]} if name in highest else {}
        fill(view, stored["mixture"][name], **limits)
    fill(state.old_share, stored["old_share"], low=0, high=1)
    fill_fields(state.surprises, stored["surprises"], low=0, high=now["learned"] + 1e3)
    return state._replace(mixture=mixture)


def restore_reporter(reporter: Reporter, state: State, stored: Stored) -> None:
    now = state.progress[0]
    n = now["remembered"]
    restore_watch(reporter.watch, stored["monitor"])
    in_step = reporter.watch.first_row + n == now["learned"]
    require(in_step and 0 <= n - reporter.watch.n_rows < BLOCK, "every whole block watched")
    starts = indices(stored["concepts"], max(len(stored["concepts"]), 1), below=now["learned"] + 1)
    reporter.concepts, reporter.last_virtual = starts.tolist(), indices(stored["last_virtual"])


def start_long_memory(state: State, reporter: Reporter, stack: Stored) -> State:
    """For a file of version 1: begin with its remembered rows and its four experts' weights."""
    now, n = state.progress[0], int(state.progress[0]["stored"])
    state.stack.weights[: len(state.stack.present)] = 0
    fill(state.stack.weights[:4], stack["weights"])
    fill(state.stack.covariance[:4, :4], stack["covariance"])
    fill(state.stack.hedge, stack["hedge"], low=0, high=1)
    rows, labels = state.memory.raw[:, :n].T.copy(), state.memory.labels[:n]
    state.stack.counts[:] = np.bincount(labels, minlength=now["classes"])
    state = with_room(state, n)
    scratch = scratch_for(state)
    for x, label in zip(rows, labels, strict=True):
        look_up(state, scratch, x)
        remember_for_long(state, scratch, x, label)
    state.stack.ages[0] = np.log(n)
    reporter.watch.first_row = int(now["learned"]) - n
    reporter.watch.feed(rows)
    reporter.concepts = [
        reporter.watch.first_row + int(now["former_concept" if now["until_verdict"] else "concept"])
    ]
    return with_new_mixture(state) if now["learned"] >= FIRST_FIT else state
