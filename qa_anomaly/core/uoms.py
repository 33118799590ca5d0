"""Converts readings and limits between units of measure of one quantity."""

from dataclasses import dataclass
from decimal import Context, Decimal
from fractions import Fraction
from functools import cached_property

import numpy as np

from qa_anomaly.core.readings import same_uom
from qa_anomaly.stats.arrays import Floats

SI_PREFIXES = {"p": -12, "n": -9, "u": -6, "µ": -6, "μ": -6, "m": -3, "c": -2, "h": 2, "k": 3, "K": 3, "M": 6, "G": 9}
_DIGITS = 12  # that a converted number keeps: more than any gauge gives, and fewer than show a float's rounding
_INCH, _POUND = Fraction("0.0254"), Fraction("453.59237")
_POUND_FORCE = _POUND / 1000 * Fraction("9.80665")
# Each is so many of a base unit, by the exact definitions in NIST Special Publication 811.
_MULTIPLES: dict[str, dict[str, Fraction | int]] = {
    "m": {"in": _INCH, "ft": 12 * _INCH, "thou": _INCH / 1000, "mil": _INCH / 1000, "µin": _INCH / 10**6},
    "g": {"lb": _POUND, "lbs": _POUND, "oz": _POUND / 16},
    "N": {"lbf": _POUND_FORCE},
    "Pa": {"bar": 10**5, "mbar": 100, "psi": _POUND_FORCE / _INCH**2},
    "s": {"min": 60, "h": 3600},
    "Ω": {"Ohm": 1, "mOhm": Fraction(1, 1000), "kOhm": 1000, "MOhm": 10**6},
    "L": {"ml": Fraction(1, 1000)},
    "%": {"ppm": Fraction(1, 10**4)},
}
_TAKE_A_PREFIX = ("m", "g", "N", "Nm", "Pa", "s", "L", "J", "W", "V", "A", "Ω", "F", "H", "Hz", "S")


@dataclass(frozen=True)
class Conversion:
    """The new number is the old one times `factor`, plus `offset`."""

    factor: Fraction = Fraction(1)
    offset: Fraction = Fraction(0)

    @cached_property
    def is_identity(self) -> bool:
        return self.factor == 1 and not self.offset

    def of_number(self, number: Decimal) -> Decimal:
        exact = Fraction(number) * self.factor + self.offset
        full, short = (Context(prec=digits).divide(exact.numerator, exact.denominator) for digits in (_DIGITS, 9))
        # The way back from inches must end at 9.9 again, and not one last digit beside it.
        chosen = short.normalize() if abs(full - short) <= abs(full).scaleb(1 - _DIGITS) else full
        return Decimal(format(chosen, "f"))

    def of_readings(self, readings: Floats) -> Floats:
        """Convert and round, so that a reading that was on a limit stays on it."""
        if self.is_identity:
            return readings
        scaled = readings * float(self.factor)
        with np.errstate(all="ignore"):
            size = np.fmax(np.abs(scaled), abs(float(self.offset)))
            scale = 10.0 ** np.clip(_DIGITS - 1 - np.floor(np.log10(size)), 0, 22)  # exact as a float up to 22
            return np.asarray(np.rint((scaled + float(self.offset)) * scale) / scale)


_IDENTITY = Conversion()


def conversion(uom: str, wanted: str) -> Conversion | None:
    """Return how to convert, or None if that is not known. Naming a uom where there was none changes no number."""
    if not uom or not wanted or uom == wanted or (same_uom(uom, wanted) and not (uom in _KNOWN and wanted in _KNOWN)):
        return _IDENTITY
    old, new = _in_base_unit(uom), _in_base_unit(wanted)
    if not old or not new or old[0] != new[0]:
        return None
    return Conversion(old[1].factor / new[1].factor, (old[1].offset - new[1].offset) / new[1].factor)


def _in_base_unit(uom: str) -> tuple[str, Conversion] | None:
    """Look up a uom. Letter case is ignored only where that leaves no doubt."""
    found = {each for name, each in _KNOWN.items() if same_uom(name, uom)}
    return _KNOWN.get(uom) or (found.pop() if len(found) == 1 else None)


_KNOWN = {
    **{
        prefix + base: (base, Conversion(Fraction(10) ** power))
        for base in _TAKE_A_PREFIX
        for prefix, power in {"": 0, **SI_PREFIXES}.items()
        if prefix + base not in ("Mm", "Mg", "Ms", "ML")  # on a drawing, these are milli in capitals
    },
    **{name: (base, Conversion(Fraction(size))) for base, sizes in _MULTIPLES.items() for name, size in sizes.items()},
    "%": ("%", Conversion()),
    "K": ("K", Conversion()),
    "°C": ("K", Conversion(offset=Fraction("273.15"))),
    "°F": ("K", Conversion(Fraction(5, 9), Fraction("459.67") * 5 / 9)),
}
