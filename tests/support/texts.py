"""Made-up CVs, a study of them, and a kind of job that reports their vectors."""

from random import Random
from zlib import crc32

import numpy as np
import pandas as pd

from analysis.dashboards.layout import Dashboard
from analysis.jobs.kinds import Kind
from analysis.jobs.results import Findings
from analysis.kinds.shared.embeddings import EmbeddingsForm
from survey.domain.design.case_sets import store_case_set
from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.rules.columns import Column
from survey.rules.records import CaseAnswers
from tests.support.made_up import bail_study

TRADES = ["nurse", "welder", "teacher", "baker", "lawyer"]
WARM, COLD = ["lovely", "superb", "kind"], ["awful", "grim", "rude"]
SUBJECTS = ["soup", "hotel", "museum", "station", "garden", "bridge", "market", "theatre"]


def cvs(count):
    random = Random(0)
    return {
        f"c{number:03}": {
            "cv": f"The applicant is a {random.choice(TRADES)} and has had {number} jobs.",
            "years": random.randint(0, 30),
        }
        for number in range(count)
    }


def cv_study(owner, cases, *, role="feature", judged=12, slug="cvs", favoured=None):
    """Six people rate the first `judged` cases by their years, and any `favoured` trade top."""
    columns = [
        Column(name="cv", label="CV", type="text", role=role),
        Column(name="years", type="number"),
    ]
    case_set = store_case_set(name=slug, owner=owner, columns=columns, cases=cases)
    study = bail_study(
        slug=slug,
        case_set=case_set,
        owner=owner,
        cases=judged,
        vignette="{cv} {years}",
        phrasing={},
        pay={},
        attention_checks=(),
    )
    rating, random = study.protocol.instrument.with_role("rating"), Random(0)

    def answers(key):
        if favoured and favoured in cases[key]["cv"]:
            return {rating.key: "5"}
        return {rating.key: str(1 + cases[key]["years"] // 10 + random.randint(0, 1))}

    people = [
        Respondent(f"p{person}", [CaseAnswers(key, answers(key)) for key in [*cases][:judged]])
        for person in range(6)
    ]
    add_respondents(study=study, respondents=people)
    return study


class MadeUpNetwork:
    """Stands in for a pretrained model, and records what it was asked."""

    latest = "a1"

    def __init__(self):
        self.embedded, self.loaded = [], []

    def load(self, kind, model, revision=""):
        self.revision = revision or self.latest
        self.loaded.append((model, self.revision))
        return self

    def embed(self, values):
        self.embedded += values
        return np.array([self.vector(text) for text in values])

    @staticmethod
    def vector(text):
        return np.random.default_rng(crc32(text.encode())).normal(size=4).astype(np.float32)


def conclude(work):
    cases, rows = work.cases.loc[sorted(set(work.answers.judgments["case"]))], []
    for embedding in (one for own in work.embeddings.values() for one in own):
        sums = np.ravel(embedding.fit(cases).vectors(cases).sum(axis=1)).tolist()
        rows += [
            {"model": embedding.name, "case": case, "sum": total}
            for case, total in zip(cases.index, sums, strict=True)
        ]
    return Findings(tables={"sums": rows})


SUMS = Kind(
    key="sums",
    title="Sums",
    description="Adds up each judged case's vector.",
    form=EmbeddingsForm,
    runner=__name__,
    dashboard=lambda result: Dashboard(finding="Added them up.", sections=[], method=[]),
)


def reviews(count):
    """Each has one warm or cold word, and a subject that has nothing to do with it."""
    random, rows = Random(0), []
    for _ in range(count):
        warmth = random.choice([-1, 1])
        words = random.choice(WARM if warmth > 0 else COLD), *random.sample(SUBJECTS, 3)
        rows.append({"review": "A {} {}, near the {} and {}.".format(*words), "warmth": warmth})
    return pd.DataFrame(rows)
