import numpy as np
import pytest

from driftmix.core.gaps import no_value_codes, without_codes

rng = np.random.default_rng(0)
NORMAL = rng.normal(size=400)
AMOUNTS = rng.lognormal(8, 1.5, 400).round()
FLAGS = (rng.random(400) < 0.02).astype(float)


def beside(column, *extra):
    return np.concatenate([column, *[np.full(count, float(value)) for value, count in extra]])


@pytest.mark.parametrize(
    "code", [-999, -9999, 65535, 9.9e37, -99.9, np.float32(-999.9), -3.4028235e38, -1.797e308]
)
@pytest.mark.parametrize("count", [1, 2, 130, 600])
def test_a_customary_code_is_found_at_any_share(code, count):
    assert list(no_value_codes(beside(NORMAL, (code, count), (np.nan, 5)))) == [code]


@pytest.mark.parametrize(
    "column, codes",
    [
        (beside(NORMAL, (-999, 9), (-9999, 30), (65535, 4)), [-9999, -999, 65535]),
        (beside(NORMAL, (-200, 20)), [-200]),
        (beside(NORMAL, (-999, 40)) * 0.37 + 5, [-999 * 0.37 + 5]),
        (beside(NORMAL, (-999, 40), (-500.3, 1), (-7123.4, 1), (8000.1, 1)), [-999]),
        (beside(100 + NORMAL, (-1, 20)), [-1]),
        (beside(AMOUNTS, (-999, 20)), [-999]),
        (beside(FLAGS, (-999, 20)), [-999]),
        (beside(np.arange(400) % 5, (98, 7), (99, 20)), [98, 99]),
    ],
)
def test_codes_are_found_in_any_order_of_the_rows(column, codes):
    assert list(no_value_codes(column)) == list(no_value_codes(column[::-1])) == codes


@pytest.mark.parametrize(
    "column",
    [
        beside(AMOUNTS, (0, 900)),
        beside(100 + NORMAL, (0, 40)),
        beside(-100 + NORMAL, (0, 40)),
        beside(100 + NORMAL, (20, 40)),
        beside(1020 + NORMAL, (999, 4)),
        FLAGS,
        1000 * FLAGS,
        999 * FLAGS,
        np.tile([1.0, 2, 3, 9], 50),
        np.tile([1.0, 2, 3, 1000], 50),
        beside(np.arange(20), (500, 9), (1000, 9), (2000, 9)),
        np.minimum(60 + 20 * NORMAL, 99),
        np.minimum(AMOUNTS, 99999),
        beside(NORMAL, (4321.5, 1)),
        beside(NORMAL, (998.7, 1), (999, 2), (999.4, 1)),
        AMOUNTS * 1e25,
        np.full(5, np.nan),
        np.full(5, -999.0),
    ],
)
def test_true_values_stay(column):
    assert not len(no_value_codes(column))


def test_heavy_tails_stay_even_when_rounded_or_replicated():
    tails = np.random.default_rng(1).standard_cauchy((200, 300))
    for column in [*tails, *tails.round(), *tails.repeat(4, axis=1)]:
        assert not len(no_value_codes(column))


def test_codes_are_blanked_in_their_own_column_of_a_copy():
    X = np.array([[-999.0, -999], [1, 2]])
    np.testing.assert_array_equal(
        without_codes(X, [np.array([-999.0]), np.array([])]), [[np.nan, -999], [1, 2]]
    )
    assert X[0, 0] == -999


@pytest.mark.parametrize(
    "values, codes",
    [
        ([4.99, 9.99, 14.99, 19.99, 99.99], []),
        ([9, 19, 29, 49, 199, 999], []),
        ([10, 25, 50, 200, 999], []),
        ([*np.arange(20) + 0.99, 99.99], []),
        ([4.99, 9.99, 14.99, 19.99, 9999], [9999]),
        ([*range(1, 8), -200], [-200]),
        ([*NORMAL, -200, -300], [-300, -200]),
    ],
)
def test_prices_stay_and_recurring_hundreds_below_zero_go(values, codes):
    assert list(no_value_codes(np.repeat(values, 20))) == codes
