"""What each column is: numbers, categories, identifiers, times or other text."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

from driftmix.app.tables.blocks import Block, Cells, distinct
from driftmix.app.tables.numbers import (
    MISSING_TEXT,
    floats,
    holds_numbers,
    is_gap,
    is_number,
    sample_of,
)
from driftmix.app.tables.times import calendar_digits, epoch_unit, written_as_times
from driftmix.core.arrays import Floats, Ints

MAX_LEVELS, MAX_KEPT_LEVELS = 100, 1000
NUMBERS, CATEGORIES, FREE_TEXT = "numbers", "categories", "identifiers or free text"
IDENTIFIERS, TIMES = "identifiers", "dates or times"

_ANSWERS = {"YES", "NO", "OK", "TRUE", "FALSE", "PASS", "FAIL", "POS", "NEG", "LOW", "HIGH", "MALE"}
# Case has a meaning in single letters, genotypes (Aa, AAa, AaBb) and symbols (Co beside CO).
_CASED = re.compile(r".|(?i:(?:(.)\1+)+)|.*([a-z][A-Z]|[A-Z]{2}[a-z]).*|(?!No|Ok|On|Up)[A-Z][a-z]")
# Values cannot show that a shuffled, repeated number is a subject, or a rising one a time.
_UNIT = "(subject|patient|participant|person|sample|case|record|customer|user|row|obs)"
_IDENTIFIER = re.compile(
    rf"(.* )?(id|uuid|identifier|zip|zipcode|postcode|mrn|seqn|eid)|{_UNIT} ?(id|no|nr|num|number)?"
    r"|index|idx|unnamed 0|"
)
_DATE = re.compile(r"(.* )?(date|datum|fecha|datetime|timestamp|dob|when)")
_TIME = re.compile(
    r"(?P<qualified>.* )?(time|zeit|temps|tiempo|ts?|at|month|period|elapsed)"
    r"( (m?s|sec\w*|min\w*|h))?"
)


def words_of(name: str) -> str:
    """As "date of birth" for DateOfBirth or date_of_birth."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).strip().casefold()


def levels_of(cells: Cells, exact: bool, known: Sequence[str] = ()) -> dict[str, str]:
    """The level of each text that is no gap: its `known` or else its commonest spelling."""
    codes, texts = distinct(cells)
    texts = [*known, *(texts[code] for code in np.argsort(-np.bincount(codes), kind="stable"))]
    filled = [text for text in texts if text not in MISSING_TEXT or text in known]
    if "NA" in texts and filled and not known:  # among codes, it is North America or Namibia
        coded = all(re.fullmatch("[A-Z]{2,5}", text) for text in filled)
        filled += ["NA"] if coded and len(_ANSWERS.intersection(filled)) < len(filled) / 2 else []
    cased = {text.casefold() for text in filled if _CASED.fullmatch(text[:20])}
    usual = dict[str, str]()
    levels = {text: text for text in filled}
    for text in [] if exact else filled:
        word = " ".join(unicodedata.normalize("NFKC", text).removesuffix(".").split())
        word = re.sub(r"^(-?\d+)\.0$", r"\1", word)
        spelling = usual.setdefault(word if word.casefold() in cased else word.casefold(), text)
        levels[text] = text if text in known else spelling
    return levels


def _nested(levels: Ints, classes: Ints) -> Ints | None:
    """Each level's class, if there are many levels and far fewer mix classes than by chance."""
    n_levels = levels.max() + 1
    shares = np.bincount(classes) / len(classes)
    by_chance = (len(levels) - n_levels) * (1 - shares @ shares)
    own = np.zeros(n_levels, int)
    own[levels] = classes
    many = n_levels >= max(6, 2 * len(shares)) and by_chance >= 4
    return own if many and np.sum(own[levels] != classes) <= by_chance / 15 else None


def _equal_sizes(sizes: Ints) -> bool:
    return bool(sizes.max() > 1 and np.mean(sizes == np.median(sizes)) >= 0.75)


def _names_replicates(levels: Ints, texts: list[str], classes: Ints) -> bool:
    """Whether words name the units that were measured, rather than categories."""
    sizes = np.bincount(levels)
    few_rows = len(texts) >= 10 and np.median(sizes) <= len(texts)
    numbered = all(re.search(r"\d", text) for text in texts)
    if _nested(levels, classes) is not None:
        return bool(few_rows or numbered)
    return bool(few_rows and numbered and len(texts) >= 20 and _equal_sizes(sizes))


def _numbers_replicates(values: Floats, classes: Ints, block: Block) -> bool:
    """A measurement can fix the class too, but its classes are ranges and its values bunch."""
    levels, numbers = pd.factorize(values, sort=True)
    if (own := _nested(levels, classes)) is None:
        return False
    if len(numbers) < 12 and np.mean(np.diff(values) == 1) > 0.5:  # a cycle, such as weekdays
        return False
    sizes = np.bincount(levels)
    many = len(numbers) >= 12
    same_length = many and len(str(numbers[0])) == len(str(numbers[-1])) and not block.has_copies
    like_codes = same_length or np.mean(np.diff(numbers) == 1) >= 0.75
    if np.count_nonzero(np.diff(own)) > max(len(own) / 4, classes.max() + 2):
        return bool(like_codes or (np.diff(values) >= 0).all())
    from_one = many and numbers[0] == 1 and sizes.max() <= 2 * np.median(sizes)
    return bool(like_codes and (_equal_sizes(sizes) or from_one))


def _kind_of_numbers(words: str, values: Floats, classes: Ints, block: Block) -> str:
    """NUMBERS if they are measurements, and else TIMES or IDENTIFIERS."""
    values, classes = values[~np.isnan(values)], classes[~np.isnan(values)]
    if not (n := len(values)):
        return NUMBERS
    steps = np.diff(values)
    whole = not (values % 1).any()
    timed = _TIME.fullmatch(words)
    restarts = min(n // 20, classes.max() + 1)  # a file may be sorted by its classes
    rising = n >= 20 and np.sum(steps < 0) <= restarts and steps.any()
    if _DATE.fullmatch(words) or calendar_digits(values):
        return TIMES
    if epoch_unit(values) and (timed or rising or (whole and 0 < np.ptp(values) < values[0] / 20)):
        return TIMES
    if timed and rising:  # unlike a sorted reaction time, a clock ticks evenly
        ticks = steps[steps > 0]
        plain = not timed["qualified"] and words != "t"
        if plain or np.mean(abs(ticks / np.median(ticks) - 1) < 0.1) >= 0.75:
            return TIMES
    if not whole:
        return NUMBERS
    if n >= 20 and min(np.sum(steps <= 0), np.sum(steps >= 0)) <= restarts:
        # A sorted measurement without ties takes long steps, and bunches.
        bunched = np.ptp(np.percentile(values, [25, 75])) < 0.37 * np.ptp(values)
        if not bunched or np.median(abs(steps)) <= max(5, n / 20):
            return IDENTIFIERS
    crowded = n * n > 20 * np.ptp(values) and n >= 20  # so that measurements would have ties
    unique = (crowded or re.fullmatch("id .*|nr|number", words)) and len(np.unique(values)) == n
    counts_rows = unique or (n >= 10 and (steps == 1).all())
    return IDENTIFIERS if counts_rows or _numbers_replicates(values, classes, block) else NUMBERS


def kind_of(block: Block, position: int, kept: bool, classes: Ints) -> str:
    """NUMBERS, CATEGORIES, TIMES, or another kind of thing, for which a column is set aside."""
    cells = block.columns[position]
    declared = block.declared.get(position)
    if declared == "opaque":
        return "binary or nested data"
    if not (sample := sample_of(cells)):
        return "empty"
    words = words_of(block.names[position])
    fractional = (re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", cell) for cell in sample[:20])
    if kept:
        if declared != "category" and all(is_gap(t) or is_number(t) for t in distinct(cells)[1]):
            return NUMBERS
    elif declared == "index" and written_as_times(sample):
        return TIMES
    elif declared == "index" or (_IDENTIFIER.fullmatch(words) and not any(fractional)):
        return TIMES if words in ("", "index") and written_as_times(sample) else IDENTIFIERS
    elif set(sample) == {"0", "1"} or (declared != "category" and holds_numbers(sample)):
        return _kind_of_numbers(words, floats(cells), classes, block)
    if written_as_times(sample):
        return TIMES
    codes, texts = distinct(cells)
    if len(texts) > MAX_KEPT_LEVELS:
        return FREE_TEXT
    spellings = levels_of(cells, kept)
    numbers, levels = pd.factorize(np.array([spellings.get(text) for text in texts], object))
    filled = numbers[codes] >= 0
    if len(levels) < 2:
        return "constant"
    if kept:
        return CATEGORIES
    if len(levels) > min(MAX_LEVELS, max(filled.sum() / 2, min(filled.sum() - 1, 5))):
        return FREE_TEXT
    replicates = _names_replicates(numbers[codes][filled], list(levels), classes[filled])
    return IDENTIFIERS if replicates else CATEGORIES
