"""What an answer may go by: the attributes of a case, or the gaps between compared cases."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from typing import Protocol

import numpy as np
import pandas as pd

from analysis.jobs.work import Work
from analysis.kinds.alignment.responses import Responses
from analysis.kinds.shared.asked import Asked
from analysis.kinds.shared.contrasts import Attribute, Contrast
from analysis.kinds.shared.contrasts_form import read_references
from analysis.kinds.shared.encoding import encode_cases, known_as_seen
from analysis.kinds.shared.seen import add_wordings, cases_seen, drawn_names, unpooled_columns
from analysis.metric_learning import FeatureEncoder, RaterMetric
from analysis.metric_learning.comparison_evidence import ComparisonEvidence
from analysis.metric_learning.features import read_levels
from analysis.metric_learning.mixed import MixedMetric
from survey.rules.comparisons import CHOSEN
from survey.rules.phrasing import Phrasing

# Each answer's place in samples that effects rest on, and the columns that rest on each.
Samples = tuple[pd.DataFrame, dict[str, Collection[str]]]


class Attributes(Protocol):
    encoder: FeatureEncoder
    encoded: np.ndarray  # the cases that people saw
    contrasts: list[Contrast]

    def described(self, given: Responses) -> Responses:
        """Without the answers about cases that lack something which was seen."""

    def terms(self, given: Responses) -> np.ndarray:
        """A row for each answer, whose columns are those of a contrast's change."""

    def samples(self, given: Responses) -> Samples: ...

    def learn(self, given: Responses) -> np.ndarray | None:
        """The components of these raters' metric, unless no column clearly matters to them."""


def attributes_of(work: Work, people: Responses) -> Attributes:
    return OfCases(work, people) if people.question else OfGaps(work, people)


class OfCases:
    def __init__(self, work: Work, people: Responses) -> None:
        self._work, instrument = work, work.answers.instrument
        cases, _ = cases_seen(work, self.described(people).rows)
        columns = unpooled_columns(work, cases)
        self.encoder, self.encoded = encode_cases(work, cases, columns=columns, explains=True)
        references = read_references(work.parameters["references"])
        self.contrasts: list[Contrast] = []
        for name in work.parameters["features"]:
            phrasing, is_drawn = instrument.phrasing.get(name), name in drawn_names(instrument)
            own = Attribute(columns[name], cases, self.encoder, phrasing or Phrasing(), is_drawn)
            self.contrasts += own.contrasts(self.encoded, references.get(name))

    def described(self, given: Responses) -> Responses:
        cases, places = cases_seen(self._work, given.rows, given.answers)
        return given.where(known_as_seen(self._work, cases)[places])

    def terms(self, given: Responses) -> np.ndarray:
        cases, places = cases_seen(self._work, given.rows, given.answers)
        return self.encoder.transform(cases)[places]

    def samples(self, given: Responses) -> Samples:
        """A model's quirk about a case recurs for everyone who saw it, so cases are a sample."""
        places, instrument = pd.DataFrame(index=range(len(given.rows))), given.answers.instrument
        resting = add_wordings(places, given.answers, given.rows.index)
        is_of_real_cases = instrument.has_tasks and not instrument.draws_profiles
        if is_of_real_cases or not given.answers.has_tasks:
            sampled = "own" if instrument.draws_profiles else "case"
            places["cases"] = pd.factorize(given.rows[sampled])[0]
            resting["cases"] = self._work.parameters["features"]
        return places, resting

    def learn(self, given: Responses) -> np.ndarray | None:
        rows = given.rows
        learner = RaterMetric(features=self.encoder.features_, quick=True)
        learner.fit(self.terms(given), rows["value"], rows["participant"], rows["own"])
        return (
            None if learner.fallback_reason_ or not learner.evidence_.clear else learner.components_
        )


class OfGaps:
    """A number's gap is measured on several scales at once, since what one scale misses of it
    would be credited to any column that goes with it. A category's is any difference."""

    def __init__(self, work: Work, people: Responses) -> None:
        self._work, self._names = work, work.parameters["features"]
        self._is_triplet = work.parameters["question"] == CHOSEN
        cases = self._asked(people).cases
        self.encoder, self.encoded = encode_cases(work, cases, fit_scales=True)
        first, second = self._places(people).T[:2]
        usual = self._gaps(first, second).mean(axis=0)
        owners, self.contrasts = np.array([name for name, _ in self._scales]), []
        for name in self._names:
            is_number = work.columns[name].type == "number"
            words, sizes = ("a usual gap", usual) if is_number else ("any difference", 1.0)
            self.contrasts.append(Contrast(name, None, None, words, sizes * (owners == name)))

    def described(self, given: Responses) -> Responses:
        known = known_as_seen(self._work, self._work.cases)
        return given.where(known[self._places(given)].all(axis=1))

    def terms(self, given: Responses) -> np.ndarray:
        """Signed so that a positive effect makes cases less alike."""
        first, *others = self._places(given).T
        gaps = [self._gaps(first, other) for other in others]
        return gaps[0] - gaps[1] if self._is_triplet else -gaps[0]

    def samples(self, given: Responses) -> Samples:
        """Questions that share a case share its quirks. A triplet's anchor counts most."""
        places = pd.DataFrame({"cases": pd.factorize(self._places(given)[:, 0])[0]})
        return places, {"cases": self._names}

    def learn(self, given: Responses) -> np.ndarray | None:
        asked, features = self._asked(given), self.encoder.features_
        answers = self.encoder.transform(asked.cases), asked.questions, asked.alike
        evidence = ComparisonEvidence.of(features, *answers, asked.rater)
        if not evidence.clear:
            return None
        counted = np.array([feature.column in evidence.counted for feature in features])
        raters = asked.rater if len(asked.participants) > 1 else None
        learner = MixedMetric(random_state=self._work.seed("fit")).fit(*answers, raters, counted)
        return None if learner.fallback_reason_ else learner.components_

    def _asked(self, given: Responses) -> Asked:
        own = given.answers.comparisons.loc[given.rows.index]
        return Asked.of(replace(given.answers, comparisons=own), self._work.cases)

    def _places(self, given: Responses) -> np.ndarray:
        ids = np.array(given.rows["cases"].tolist(), dtype=object)
        return self._work.cases.index.get_indexer(pd.Index(ids.ravel())).reshape(ids.shape)

    def _gaps(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        gaps = [
            np.abs(own[first] - own[second]) if own.dtype == float else own[first] != own[second]
            for _, own in self._scales
        ]
        return np.column_stack(gaps).astype(float)

    @cached_property
    def _scales(self) -> list[tuple[str, np.ndarray]]:
        """Each column with the cases' levels or, three times, their places in standard units."""
        cases, scales = self._work.cases, []
        for name in self._names:
            if self._work.columns[name].type != "number":
                scales.append((name, np.asarray(read_levels(cases, name))))
                continue
            values = cases[name].astype(float)
            for own in (values, values.rank(), np.log1p(values - values.min())):
                scales.append((name, ((own - own.mean()) / own.std()).fillna(0).to_numpy()))
        return scales
