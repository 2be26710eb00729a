"""What is minimised: Σ ρ_D(I2(p + w) − I1(p)) + λ Σ [ρ_S(Δu) + ρ_S(Δv)]."""

from typing import NamedTuple


class Penalty(NamedTuple):
    """A penalty ρ, held as its weight ρ′(x) / x = constant + gain · (x² + offset) ^ power."""

    constant: float = 0.0
    gain: float = 0.0
    offset: float = 1.0
    power: float = 0.0

    def blend(self, robust: "Penalty", alpha: float) -> "Penalty":
        """α · this quadratic penalty + (1 − α) · a robust one."""
        return robust._replace(constant=alpha * self.constant, gain=(1 - alpha) * robust.gain)

    def times(self, factor: float) -> "Penalty":
        return self._replace(constant=factor * self.constant, gain=factor * self.gain)


class Energy(NamedTuple):
    data: Penalty
    spatial: Penalty
    smoothness: float


def quadratic(sigma: float) -> Penalty:
    """x² / σ²"""
    return Penalty(constant=2 / sigma**2)


def lorentzian(sigma: float) -> Penalty:
    """log(1 + x² / 2σ²)"""
    return Penalty(gain=2.0, offset=2 * sigma**2, power=-1.0)


def charbonnier(epsilon: float, exponent: float) -> Penalty:
    """(x² + ε²) ^ exponent"""
    return Penalty(gain=2 * exponent, offset=epsilon**2, power=exponent - 1)
