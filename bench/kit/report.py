"""Figures, their budgets, and how they are printed."""

import math
import os
import platform
import time
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    what: str
    value: float
    unit: str = ""
    # A figure with neither limit only explains another.
    at_most: float | None = None
    at_least: float | None = None
    note: str = ""

    @property
    def missed(self) -> bool:
        return (self.at_most is not None and self.value > self.at_most) or self.value < (self.at_least or -math.inf)

    def __str__(self) -> str:
        decimals = 0 if isinstance(self.value, int) or abs(self.value) >= 100 else 1 if abs(self.value) >= 10 else 2
        sign, limit = ("≤", self.at_most) if self.at_least is None else ("≥", self.at_least)
        budget = "" if limit is None else f"{f'{sign} {limit:,g} {self.unit}':<11}{'MISSED' if self.missed else 'met'}"
        return f"{self.what:<58}{self.value:>8,.{decimals}f} {self.unit:<3} {budget:<18}{self.note}".rstrip()


class Skipped(Exception):
    """A benchmark cannot run on this machine."""


def p95(samples: list[float]) -> float:
    """By nearest rank, so it is a value that was seen."""
    return sorted(samples)[math.ceil(len(samples) * 0.95) - 1]


def machine() -> str:
    return f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"


def report(name: str, figures: Iterable[Figure]) -> bool:
    """Print each figure as it comes. True if every budget is met."""
    print(f"\n{name}", flush=True)
    began, load_before, met = time.monotonic(), os.getloadavg()[0], True
    try:
        for figure in figures:
            print(f"  {figure}", flush=True)
            met &= not figure.missed
    except Skipped as reason:
        print(f"  Skipped. {reason}")
        return True
    took, load_after = time.monotonic() - began, os.getloadavg()[0]
    print(f"  Took {took:.0f} s. Load average: {load_before:.2f} before, {load_after:.2f} after")
    return met
