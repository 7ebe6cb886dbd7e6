"""The scores under audit, wherever they come from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.jobs.work import Work
from analysis.kinds.audit.predictions import read_predictions
from analysis.kinds.moew.files import MODEL_FILE, UNIFORM_FILE
from analysis.trained import TrainedModel
from survey.rules.refusal import Refusal

FEWEST_CASES = 3


@dataclass(frozen=True)
class Scorer:
    key: str
    label: str
    scores: np.ndarray  # for every case, NaN where it gives none
    trained_on: np.ndarray | bool = False

    @property
    def rows(self) -> np.ndarray:
        return np.flatnonzero(~np.isnan(self.scores))


def scorers_of(work: Work) -> list[Scorer]:
    scorers: dict[str, Scorer] = {}
    for scorer in (*_columns(work), *_uploaded(work), *_models(work)):
        if len(scorer.rows) < FEWEST_CASES:
            raise Refusal(f"“{scorer.label}” scores fewer than {FEWEST_CASES} cases.")
        while scorer.key in scorers:
            scorer = replace(scorer, key=f"{scorer.key}_2", label=f"{scorer.label} (2)")
        scorers[scorer.key] = scorer
    return list(scorers.values())


def _columns(work: Work) -> Iterator[Scorer]:
    for name in work.parameters["scores"]:
        yield Scorer(name, work.columns[name].title, work.cases[name].to_numpy(float))


def _uploaded(work: Work) -> Iterator[Scorer]:
    if work.parameters["predictions"]:
        for name, scores in read_predictions(work.upload("predictions"), work.cases.index).items():
            yield Scorer(
                name, name, pd.Series(scores, dtype=float).reindex(work.cases.index).to_numpy()
            )


def _models(work: Work) -> Iterator[Scorer]:
    if not work.parameters["model"]:
        return
    source, chosen = work.source(work.parameters["model"]), work.parameters["model_file"]
    offered = [name for name in source.file_names if name.startswith("model-")]
    if chosen and chosen not in offered:
        raise Refusal(f"That job has no model “{chosen}”. Choose from {', '.join(offered)}.")
    for file in dict.fromkeys([chosen or MODEL_FILE, UNIFORM_FILE]):
        model = TrainedModel.from_json(source.file(file))
        if len(model.classes) > 2:
            raise Refusal("That model has more than two classes, so it gives no single score.")
        key, label = (
            ("uniform", "Unweighted model") if file == UNIFORM_FILE else ("moew", "MOEW model")
        )
        yield Scorer(
            key, label, model.output(work.cases), work.cases.index.isin(model.training_cases)
        )
