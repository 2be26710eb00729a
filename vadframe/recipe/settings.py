"""A recipe once it is validated, with every default filled in."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any, Self

from pydantic import Field, NonNegativeInt, model_validator

from vadframe.component import Params, Resource
from vadframe.registry import Entry

MAX_SIDE = 16_384


class Input(Params):
    """How footage is prepared."""

    width: int | None = Field(
        None, ge=8, le=MAX_SIDE, description="Scale frames, after cropping, to this width."
    )
    max_width: int | None = Field(
        None, ge=8, description="Without `width`: scale frames down if they are wider than this."
    )
    fps: float | None = Field(
        None,
        gt=0,
        description="Subsample faster training footage to this rate. Default: the footage's own.",
    )
    crop: tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt, NonNegativeInt] | None = Field(
        None, description="Use only the box `[x0, y0, x1, y1]`, in the training footage's pixels."
    )
    ignore: Annotated[str | None, Resource()] = Field(
        None, description="An image of the whole frame, white where nothing is to be looked at."
    )

    @model_validator(mode="after")
    def _crop_is_a_box(self) -> Self:
        if self.crop and (self.crop[0] >= self.crop[2] or self.crop[1] >= self.crop[3]):
            raise ValueError("crop is [x0, y0, x1, y1], with x0 < x1 and y0 < y1")
        return self


class Alarm(Params):
    """How scores become events."""

    rate: float = Field(
        0.002, gt=0, le=0.5, description="The share of normal frames allowed above the threshold."
    )
    min_duration: float = Field(
        0.2, ge=0, description="Seconds above the threshold that it takes to start an event."
    )
    merge: float = Field(
        1.0, ge=0, description="Alarms at most this many seconds apart are one event."
    )


class Weight(Params):
    weight: float = Field(1.0, gt=0, description="Multiplies the branch's calibrated score.")


@dataclass(frozen=True)
class Choice:
    """A component with its parameters, or, without an entry, a list of features."""

    use: str
    entry: Entry | None
    params: Params
    nested: Mapping[str, Choice] = field(default_factory=dict)

    def __str__(self) -> str:
        return str(self.entry) if self.entry else f"features [{self.use}]"

    def to_dict(self) -> Any:
        nested = {name: choice.to_dict() for name, choice in self.nested.items()}
        if self.entry is None:
            return list(nested.values())
        return {"use": self.use, **self.params.model_dump(mode="json", by_alias=True), **nested}

    def walk(self) -> Iterator[Choice]:
        """This choice and those nested in it."""
        yield self
        for choice in self.nested.values():
            yield from choice.walk()


@dataclass(frozen=True)
class Branch:
    partition: Choice
    features: Choice
    model: Choice
    weight: float = 1.0


@dataclass(frozen=True)
class Recipe:
    name: str
    description: str
    input: Input
    flow: Choice | None
    detector: Choice | None
    branches: Mapping[str, Branch]
    scorer: Choice
    alarm: Alarm

    def __reduce__(self) -> tuple[Any, ...]:
        from vadframe.recipe.loading import load_recipe

        # Components are looked up again by name wherever the recipe arrives.
        return partial(load_recipe, name=self.name), (self.to_dict(),)

    def choices(self) -> dict[str, Choice]:
        """Every stage in the order of fitting, by a label such as "flow" or "motion.model"."""
        stages = {"flow": self.flow, "detector": self.detector}
        for name, branch in self.branches.items():
            for kind in BRANCH_KINDS:
                stages[self.label(name, kind)] = getattr(branch, kind)
        stages["scorer"] = self.scorer
        return {label: choice for label, choice in stages.items() if choice}

    def label(self, branch: str, kind: str) -> str:
        return kind if list(self.branches) == [MAIN_BRANCH] else f"{branch}.{kind}"

    def to_dict(self) -> dict[str, Any]:
        """JSON that `load_recipe` reads back as the same recipe."""
        recipe: dict[str, Any] = {
            "description": self.description,
            "input": self.input.model_dump(mode="json"),
        }
        for label, choice in self.choices().items():
            name, _, kind = label.rpartition(".")
            if name:
                weight = {"weight": self.branches[name].weight}
                recipe.setdefault("branches", {}).setdefault(name, weight)[kind] = choice.to_dict()
            else:
                recipe[kind] = choice.to_dict()
        return recipe | {"alarm": self.alarm.model_dump(mode="json")}


BRANCH_KINDS = ("partition", "features", "model")
MAIN_BRANCH = "main"
"""The name of the only branch of a recipe that has no `branches`."""


def reads_chunks(label: str) -> bool:
    """Whether the stage with this label is given footage, and not rows or scores."""
    return not label.endswith(("model", "scorer"))
