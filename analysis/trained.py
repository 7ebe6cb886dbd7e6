"""A job's model with its feature encoding, so that it can score raw cases. Needs no Django."""

import json
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from analysis.fairness.stored_models import BoostedTrees, SmoothedScore
from analysis.groups import Groups
from analysis.metric_learning.features import Feature, encode
from moew import DecisionRule, DenseModel

__all__ = ["TrainedModel", "load_model"]

FORMAT_VERSION = 3

Model = DenseModel | BoostedTrees | SmoothedScore


@dataclass(frozen=True)
class TrainedModel:
    """`classes` is empty if the outcome is a quantity. The two lists of cases hold their ids.

    `groups` is set if `rule` has a threshold for each group, and so reads a column to decide.
    """

    outcome: str
    classes: list[str]
    features: tuple[Feature, ...]
    model: Model
    training_cases: list[str]
    calibration_cases: list[str] = field(default_factory=list)
    rule: DecisionRule = field(default_factory=DecisionRule)
    groups: Groups | None = None

    def output(self, cases: pd.DataFrame) -> np.ndarray:
        """The second class's probability, one for each of more classes, or the quantity."""
        return self.model.output(encode(self.features, cases))

    def predict(self, cases: pd.DataFrame) -> np.ndarray:
        """Each case's class, by the thresholds that the job scored, or its quantity."""
        if not self.classes:
            return self.adjusted(cases)
        return np.array(self.classes)[self.rule.decide(self.output(cases), self._groups_of(cases))]

    def adjusted(self, cases: pd.DataFrame) -> np.ndarray:
        """The output with any offsets, and scaled so that each case's threshold is at a half."""
        return self.rule.adjust(self.output(cases), self._groups_of(cases))

    def _groups_of(self, cases: pd.DataFrame) -> np.ndarray | None:
        return self.groups.names_of(cases) if self.groups else None

    def to_json(self) -> str:
        model = self.model
        content = {
            "format_version": FORMAT_VERSION,
            "outcome": self.outcome,
            "classes": self.classes,
            "features": [feature.model_dump() for feature in self.features],
            "model": (
                json.loads(model.to_json()) if isinstance(model, DenseModel) else model.model_dump()
            ),
            "rule": self.rule.to_dict(),
            "groups": self.groups and asdict(self.groups),
            "training_cases": self.training_cases,
            "calibration_cases": self.calibration_cases,
        }
        return json.dumps(content)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Read any format up to this release's. Raises ValueError for anything else."""
        content = json.loads(text)
        fault = f"This is not a trained model in format 1 to {FORMAT_VERSION}."
        try:
            if content["format_version"] not in range(1, FORMAT_VERSION + 1):
                raise ValueError(fault)
            return cls(
                content["outcome"],
                content["classes"],
                tuple(map(Feature.model_validate, content["features"])),
                _read_model(content["model"]),
                content["training_cases"],
                content.get("calibration_cases", []),
                *_read_rule(content),
            )
        except (AttributeError, KeyError, TypeError) as error:
            raise ValueError(fault) from error


def load_model(path: str | PathLike[str]) -> TrainedModel:
    """Read a model file, such as one downloaded from a dashboard."""
    return TrainedModel.from_json(Path(path).read_text(encoding="utf-8-sig"))


def _read_rule(content: dict[str, Any]) -> tuple[DecisionRule, Groups | None]:
    if content["format_version"] < 3:  # These models took the likeliest class.
        return DecisionRule(), None
    groups = content["groups"] and Groups(
        **content["groups"] | {"names": tuple(content["groups"]["names"])}
    )
    return DecisionRule.from_dict(content["rule"]), groups


def _read_model(content: dict[str, Any]) -> Model:
    match content.get("kind"):
        case "trees":
            return BoostedTrees.model_validate(content)
        case "smoothed":
            return SmoothedScore.model_validate(content)
    return DenseModel.from_arrays(content)
