"""Figures, their budgets, and how they are printed."""

import math
import os
import platform
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    what: str
    value: float
    unit: str = ""
    at_most: float | None = None  # none for a figure that only explains another

    @property
    def missed(self) -> bool:
        return self.at_most is not None and self.value > self.at_most

    def __str__(self) -> str:
        decimals = 0 if isinstance(self.value, int) or abs(self.value) >= 100 else 1 if abs(self.value) >= 10 else 2
        line = f"{self.what:<58}{self.value:>8,.{decimals}f} {self.unit:<3}"
        if self.at_most is None:
            return line.rstrip()
        budget = f"{self.at_most:,g} {self.unit}"
        return f"{line} budget {budget:<9} {'MISSED' if self.missed else 'met'}"


def p95(samples: list[float]) -> float:
    """By nearest rank, so it is a value that was seen."""
    return sorted(samples)[math.ceil(len(samples) * 0.95) - 1]


def machine() -> str:
    return f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"


def report(name: str, figures: Iterable[Figure]) -> bool:
    """Print each figure as it comes. True if every budget is met."""
    print(f"\n{name}", flush=True)
    load_before, met = os.getloadavg()[0], True
    for figure in figures:
        print(f"  {figure}", flush=True)
        met &= not figure.missed
    print(f"  Load average: {load_before:.2f} before, {os.getloadavg()[0]:.2f} after")
    return met
