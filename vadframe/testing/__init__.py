"""Conformance checks for components, in the manner of scikit-learn's estimator checks.

    @pytest.mark.parametrize("check", vadframe.testing.checks("my_feature"), ids=str)
    def test_conforms(check):
        check()

A failed check raises `AssertionError`, saying what the contract asks.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vadframe.errors import UserError
from vadframe.testing import layouts, metrics, stages
from vadframe.testing.subject import Subject

__all__ = ["Check", "check_component", "checks"]


@dataclass(frozen=True)
class Check:
    """One check of one component. Call it."""

    function: Callable[[Subject], None]
    subject: Subject

    @property
    def name(self) -> str:
        return self.function.__name__

    def __str__(self) -> str:
        return f"{self.subject.name}-{self.name}"

    def __call__(self) -> None:
        try:
            with self.subject.available():
                self.function(self.subject)
        except (AssertionError, UserError) as error:
            raise AssertionError(f"{self.name}: {error}") from error


def checks(
    component: str | type,
    params: Mapping[str, Any] | None = None,
    *,
    kind: str | None = None,
    recipe: Mapping[str, Any] | None = None,
    example: Path | Callable[[Path], object] | None = None,
) -> list[Check]:
    """The checks for a registered name or a class, built with `params`.

    A stage runs on a generated scene, between simple stages of the suite's own. `recipe` replaces
    those, as in `{"features": "object_classes"}`. `kind` settles a name that several kinds use.
    A layout needs an `example`: a data set's folder, or a function that writes one into a folder.
    """
    subject = Subject(component, params or {}, kind, recipe or {}, example)
    suite = {"dataset": layouts.CHECKS, "metric": metrics.CHECKS}.get(subject.kind, stages.CHECKS)
    return [Check(function, subject) for function in suite]


def check_component(
    component: str | type, params: Mapping[str, Any] | None = None, **options: Any
) -> None:
    """Run all of `checks`, stopping at the first that fails."""
    for check in checks(component, params, **options):
        check()
