"""Recognising the columns of a spectrum."""

import pandas as pd

MIN_CHANNELS = 10
_NUMBERED = r"^(?P<before>\D*?)(?P<number>\d+(?:[.,]\d+)?)(?P<after>\D*(?:-1\)?)?)$"


def wavelengths(X: pd.DataFrame) -> pd.Series:
    """The number in each name such as 1100, nm_1100 or X1100, in order, and named as for an axis.

    It is empty if there is no spectrum. Names that only count, like x1 and x2, must belong to
    columns that follow their neighbours closely.
    """
    parts = X.columns.to_series().str.extract(_NUMBERED).dropna()
    families = (own for _, own in parts.groupby(["before", "after"]))
    family = max(families, key=len, default=parts)
    numbers = family["number"].str.replace(",", ".").astype(float)
    in_order = numbers.is_monotonic_increasing or numbers.is_monotonic_decreasing
    if len(numbers) < MIN_CHANNELS or not numbers.is_unique:
        return numbers[:0]
    numbers, name = numbers.sort_values(), family.index[0].casefold()
    counts = numbers.iloc[0] <= 2 and numbers.diff().median() == 1
    if counts or not in_order:
        spectrum = X[numbers.index].head(500)
        varying = spectrum.loc[:, spectrum.std() > 0]
        if not varying.corrwith(varying.shift(axis=1)).median() > 0.9:
            return numbers[:0]
    units = {"nm": "Wavelength (nm)", "cm": "Wavenumber (1/cm)", "ppm": "Chemical shift (ppm)"}
    usual = "Channel" if counts else "Wavelength"
    return numbers.rename(next((units[unit] for unit in units if unit in name), usual))
