"""A job's model with its feature encoding, so that it can score raw cases. Needs no Django."""

import json
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from analysis.metric_learning.features import Feature, encode
from moew import DenseModel

__all__ = ["TrainedModel"]

FORMAT_VERSION = 1


@dataclass(frozen=True)
class TrainedModel:
    """`classes` is empty if the outcome is a quantity. `training_cases` are case ids."""

    outcome: str
    classes: list[str]
    features: tuple[Feature, ...]
    model: DenseModel
    training_cases: list[str]

    def output(self, cases: pd.DataFrame) -> np.ndarray:
        """The second class's probability, one for each of more classes, or the quantity."""
        return self.model.output(encode(self.features, cases))

    def to_json(self) -> str:
        content = {
            "format_version": FORMAT_VERSION,
            "outcome": self.outcome,
            "classes": self.classes,
            "features": [feature.model_dump() for feature in self.features],
            "model": json.loads(self.model.to_json()),
            "training_cases": self.training_cases,
        }
        return json.dumps(content)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        content = json.loads(text)
        if content.get("format_version") != FORMAT_VERSION:
            raise ValueError(f"This is not a trained model in format {FORMAT_VERSION}.")
        return cls(
            content["outcome"],
            content["classes"],
            tuple(map(Feature.model_validate, content["features"])),
            DenseModel.from_arrays(content["model"]),
            content["training_cases"],
        )
