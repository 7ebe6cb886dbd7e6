"""A running study's answers and features, as the learners take them."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from django.db.models import QuerySet

from analysis.jobs.embedding import sample_with_vectors
from analysis.kinds.shared.features import feature_specs
from analysis.metric_learning import FeatureEncoder, choose_triplets
from analysis.metric_learning.choosing import ANSWERS_PER_CASE
from analysis.metric_learning.held_out import held_out_accuracy
from survey.models import Protocol
from survey.models.answer import Comparison
from survey.models.participant import IS_LIVE, active
from survey.rules.comparisons import CHOSEN

# Only the latest are read, which keeps a turn short.
MOST_ANSWERS = 50_000
# Of embedding: some five seconds' worth, since other studies wait for their turns.
STEPS_IN_A_TURN = 0.25
# The table's size. It lasts each person at work for many refreshes.
ROWS_EACH, FEWEST_ROWS, MOST_ROWS = 10, 100, 1_000


@dataclass(frozen=True)
class Evidence:
    """`triplets` are positions in the protocol's sample, in the order of their answers."""

    protocol: Protocol
    X: np.ndarray | None
    triplets: np.ndarray
    participants: np.ndarray
    is_random: np.ndarray
    has_vectors: bool

    @property
    def n_cases(self) -> int:
        return len(self.protocol.case_keys)

    @property
    def obstacle(self) -> str:
        """With so few answers `choose_triplets` picks at random, which must not pass as chosen."""
        if self.X is None and len(self.triplets) < (needed := ANSWERS_PER_CASE * self.n_cases):
            return f"The cases show no feature that varies, so choosing needs {needed:,} answers."
        if not len(self.triplets):
            return "Choosing starts with the first answer from someone who is not excluded."
        return ""

    def choose(self, seed: int) -> list[list[str]]:
        if self.obstacle:
            return []
        at_work = self.protocol.participants.filter(IS_LIVE, active()).count()
        chosen = choose_triplets(
            self.X,
            self.triplets,
            int(np.clip(ROWS_EACH * at_work, FEWEST_ROWS, MOST_ROWS)),
            participants=self.participants,
            n_cases=self.n_cases,
            embedded=self.has_vectors,
            random_state=seed,
        )
        return [[self.protocol.case_keys[case] for case in triplet] for triplet in chosen]

    def accuracy(self) -> dict[str, Any] | None:
        answers = self.triplets, self.participants, self.is_random
        found = held_out_accuracy(self.X, *answers, self.n_cases, embedded=self.has_vectors)
        return found._asdict() if found else None


def read_evidence(protocol: Protocol, answers: QuerySet[Comparison]) -> Evidence:
    """It refuses while the cases' texts or pictures lack their vectors."""
    ids, X, has_vectors = _sample(protocol, protocol.created_at)
    fields = ["anchor", "left", "right", "participant", "selection", "showing", "answers"]
    latest = answers.order_by("-pk").values_list(*fields)[:MOST_ANSWERS]
    rows = pd.DataFrame(list(latest)[::-1], columns=fields)
    cases = np.column_stack([ids.get_indexer(rows[place]) for place in fields[:3]])
    chose_left = np.array([given[CHOSEN] == "left" for given in rows["answers"]], bool)
    triplets = np.where(chose_left[:, None], cases, cases[:, [0, 2, 1]])
    # Shared and repeated triplets are random too, but would count many times over.
    is_random = ((rows["selection"] == "random") & (rows["showing"] == 1)).to_numpy()
    kept = (cases >= 0).all(axis=1)  # another version may have had another sample
    participants = rows["participant"].to_numpy()[kept]
    return Evidence(protocol, X, triplets[kept], participants, is_random[kept], has_vectors)


# A protocol never changes. Its time is part of the key in case a row's number is used again.
@lru_cache(maxsize=16)
def _sample(protocol: Protocol, made: datetime) -> tuple[pd.Index, np.ndarray | None, bool]:
    """The cases' row numbers, and the features of what participants are shown, if any vary.

    The last value says whether a text or picture is among them.
    """
    instrument, case_set, keys = protocol.instrument, protocol.case_set, protocol.case_keys
    ids = dict(case_set.cases.values_list("key", "pk"))
    shown = [c for c in case_set.columns if c.name in instrument.columns_ever_shown]
    usable = [c for c in shown if not c.is_hidden and (c.is_tabular or c.role == "feature")]
    embedded = [column for column in usable if not column.is_tabular]
    cases, embeddings = sample_with_vectors(case_set, embedded, keys, steps=STEPS_IN_A_TURN)
    columns = {column.name: column for column in usable if cases[column.name].nunique() > 1}
    specs = feature_specs(columns, {"features": columns, "log1p": ()}, embeddings)
    X = FeatureEncoder(specs).fit_transform(cases) if specs else None
    return pd.Index([ids[key] for key in keys]), X, bool(embeddings)
