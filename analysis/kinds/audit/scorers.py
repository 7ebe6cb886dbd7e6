"""The scores under audit, wherever they come from, and the cases to compare them on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.jobs.results import Result
from analysis.jobs.work import Work
from analysis.kinds.audit.parameters import FEWEST_CASES, not_a_model
from analysis.kinds.audit.predictions import inputs_of, read_predictions
from analysis.kinds.audit.raters import raters_of
from analysis.kinds.shared.files import MODEL_FILE, UNIFORM_FILE
from analysis.kinds.shared.language_models import outdated
from analysis.kinds.shared.outcomes import binary_outcomes, positive_of
from analysis.metric_learning.features import embeddings_of
from analysis.metric_learning.twins import find_twins
from analysis.statistics.discrimination import natural_threshold
from analysis.trained import TrainedModel
from survey.importers.reader import some
from survey.rules.prose import listed
from survey.rules.refusal import Refusal

FEWEST_SHARED = 20


@dataclass(frozen=True)
class Scorer:
    """Both arrays have an entry for every case of the set."""

    key: str
    label: str
    scores: np.ndarray  # NaN where it gives none
    testable: np.ndarray  # whether it may be judged against that case's outcome
    model_file: str = ""
    own_threshold: float | None = None

    @property
    def scored(self) -> np.ndarray:
        return ~np.isnan(self.scores)

    @property
    def threshold(self) -> float:
        """It flags the cases that score above this."""
        if self.own_threshold is None:
            return natural_threshold(self.scores[self.scored])
        return self.own_threshold


def scores_of(model: TrainedModel, cases: pd.DataFrame) -> np.ndarray:
    """Thresholds by group, and a quantity's offset, are part of the score that a case gets."""
    return model.adjusted(cases) if model.groups or not model.classes else model.output(cases)


class ScorerSet:
    """The scorers, cut to the cases that they share, and what a reader must know about them."""

    def __init__(self, work: Work) -> None:
        self._work, self._everyone = work, np.ones(len(work.cases), dtype=bool)
        self.cautions: list[str] = []
        scorers: dict[str, Scorer] = {}
        for scorer in (*self._columns(), *self._raters(), *self._uploaded(), *self._models()):
            if scorer.scored.sum() < FEWEST_CASES:
                raise Refusal(f"“{scorer.label}” scores fewer than {FEWEST_CASES} cases.")
            while scorer.key in scorers:
                scorer = replace(scorer, key=f"{scorer.key}_2", label=f"{scorer.label} (2)")
            scorers[scorer.key] = replace(scorer, testable=scorer.testable & scorer.scored)
        if not scorers:
            raise Refusal(*self.cautions)
        self.scorers = self._on_shared_test_cases(self._on_shared_cases(list(scorers.values())))

    def _columns(self) -> Iterator[Scorer]:
        work = self._work
        for name in work.parameters["scores"]:
            scores = work.cases[name].to_numpy(float)
            yield Scorer(name, work.columns[name].title, scores, self._everyone)

    def _raters(self) -> Iterator[Scorer]:
        work, outcome = self._work, self._work.job.case_set.outcome
        for rater in raters_of(work):
            if rater.follows_position:
                self.cautions.append(
                    f"The language model “{rater.key}” follows where an option stands, and not the "
                    "case. It has no views to audit, and is not cleared of anything."
                )
                continue
            question, scores = rater.question, rater.means().reindex(work.cases.index).to_numpy()
            event = positive_of(work, outcome) if outcome else ""
            if outcome and event and question.predicts not in ("", event):
                scores = sum(question.ends) - scores
                self.cautions.append(
                    f"The scores of {rater.label} are its answers turned round, so that a high one "
                    f"predicts that “{outcome.title}” is {event}."
                )
            if question.type == "probability":
                scores = scores / 100
            yield Scorer(rater.key, rater.label, scores, self._everyone)
        if names := work.parameters.get("raters"):
            self.cautions += outdated(work.model_answers, names)

    def _uploaded(self) -> Iterator[Scorer]:
        work, keys = self._work, self._work.cases.index
        if not work.parameters["predictions"]:
            return
        picked = work.parameters["prediction_columns"]
        content, inputs = work.upload("predictions"), inputs_of(work.job.case_set)
        file = read_predictions(content, keys, picked, inputs)
        columns = {
            name: pd.Series(scores, dtype=float).reindex(keys).to_numpy()
            for name, scores in file.scores.items()
        }
        copies = [name for name, scores in columns.items() if self._is_the_outcome(scores)]
        if picked or len(copies) == len(columns):
            copies = []
        if passed_over := [*file.passed_over, *copies]:
            self.cautions.append(
                "These columns of the file do not look like scores, so they were not audited: "
                f"{some(passed_over)}. To audit one, name it among the file’s columns to audit."
            )
        if work.job.case_set.outcome and file.held_out is None:
            self.cautions.append(
                "The file does not say which cases its models were trained on. If any are among "
                "these, its accuracy and error rates look better than they are. Add a column "
                "“split” that says “train” or “test”."
            )
        elif work.job.case_set.outcome and not file.held_out:
            self.cautions.append(
                "The file’s column “split” marks no case as “test”, so its scores are not judged "
                "against the outcome."
            )
        testable = self._everyone if file.held_out is None else keys.isin(file.held_out)
        for name, scores in columns.items():
            if name not in copies:
                yield Scorer(name, name, scores, testable)

    def _is_the_outcome(self, scores: np.ndarray) -> bool:
        known, positive = binary_outcomes(self._work)
        rows = known & ~np.isnan(scores)
        return rows.sum() >= FEWEST_SHARED and (scores[rows] == positive[rows]).all()

    def _models(self) -> Iterator[Scorer]:
        work, outcome = self._work, self._work.job.case_set.outcome
        if not work.parameters["model"]:
            return
        source = work.source(work.parameters["model"])
        for file, (key, label) in _model_files(source, work.parameters["model_file"]).items():
            model = TrainedModel.from_json(source.file(file))
            if len(model.classes) > 2:
                raise Refusal("That model has more than two classes, so it gives no single score.")
            twins = find_twins(embeddings_of(model.features), work.cases)
            is_seen = work.cases.index.isin([*model.training_cases, *model.calibration_cases])
            testable = ~np.isin(twins, twins[is_seen])
            if outcome and model.outcome != outcome.name:
                testable = ~self._everyone
                self.cautions.append(
                    f"{label} was trained to predict “{work.columns[model.outcome].title}”, so it "
                    f"is not judged against “{outcome.title}”."
                )
            scores, threshold = scores_of(model, work.cases), model.rule.threshold
            if model.groups:
                threshold = 0.5
                self.cautions.append(
                    f"{label} has a threshold for each group of "
                    f"“{work.columns[model.groups.column].title}”. Its scores are scaled here to "
                    "put each of those at a half."
                )
            is_judged = outcome and model.outcome == outcome.name and model.classes
            if outcome and is_judged and model.classes[0] == positive_of(work, outcome):
                scores, threshold = 1 - scores, 1 - threshold  # of the other value
            yield Scorer(key, label, scores, testable, file, threshold if model.classes else None)

    def _on_shared_cases(self, scorers: list[Scorer]) -> list[Scorer]:
        shared = _shared([scorer.scored for scorer in scorers])
        if shared is None:
            self.cautions.append(
                "These scorers share too few cases, so each is measured on its own. Their figures "
                "cannot be compared."
            )
            return scorers
        if cut := [scorer.label for scorer in scorers if scorer.scored.sum() > shared.sum()]:
            self.cautions.append(
                f"Every figure is for the {shared.sum():,} cases that all the scorers share. To "
                f"see {listed(cut)} on more, leave out the scorers that cover fewer."
            )
        return [
            replace(
                one, scores=np.where(shared, one.scores, np.nan), testable=one.testable & shared
            )
            for one in scorers
        ]

    def _on_shared_test_cases(self, scorers: list[Scorer]) -> list[Scorer]:
        masks = [scorer.testable for scorer in scorers if scorer.testable.any()]
        if not masks or not self._work.job.case_set.outcome:
            return scorers
        if (shared := _shared(masks)) is None:
            self.cautions.append(
                "Too few cases were held out from all of these scorers, so each is judged on its "
                "own. Their accuracy and error rates cannot be compared."
            )
            return scorers
        return [replace(scorer, testable=scorer.testable & shared) for scorer in scorers]


def _shared(masks: list[np.ndarray]) -> np.ndarray | None:
    shared = np.logical_and.reduce(masks)
    return shared if shared.sum() >= min(FEWEST_SHARED, *(mask.sum() for mask in masks)) else None


def _model_files(source: Result, chosen: str) -> dict[str, tuple[str, str]]:
    """The key and label of each of a job's models to audit, by its file."""
    if fault := not_a_model(chosen, source.job):  # the job had not finished at this one's launch
        raise Refusal(fault)
    points = {row["file"]: row for row in source.tables.get("frontier", [])}
    headline = [file for file, row in points.items() if row.get("headline")]
    names = {MODEL_FILE: ("moew", "MOEW model"), UNIFORM_FILE: ("uniform", "Unweighted model")}
    for row in source.tables.get("comparison", []):
        names.setdefault(row.get("file", ""), (row["weighting"], row.get("label", "")))
    for file, row in points.items():
        is_main_search = file == (chosen or MODEL_FILE) and row["weight"] is not None
        names[file] = ("moew" if is_main_search else row["point"], row["label"])
    files = [chosen] if chosen else [*headline, MODEL_FILE]
    return {file: names[file] for file in (*files, UNIFORM_FILE) if file in source.file_names}
