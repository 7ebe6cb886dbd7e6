"""Learning from pictures and texts, by jobs with their default settings.

Run: python -m benchmarks.learning_from_vectors [materials | popquorn | downstream]

It needs the extra “embeddings”, and those data sets in the folder that LIKEWISE_DATA names. Each
job runs again on ten number columns, the vectors' leading components, to compare its CPU time.
"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import django
import numpy as np
import pandas as pd
from django.core.management import call_command
from sklearn.decomposition import PCA

os.environ["DJANGO_SETTINGS_MODULE"] = "benchmarks.referee.settings"
django.setup()

from analysis.jobs.embedding import sample_with_vectors  # noqa: E402
from analysis.jobs.results import Result  # noqa: E402
from benchmarks.comparisons import votes  # noqa: E402
from benchmarks.referee.studies import analyse, researcher, store_study  # noqa: E402
from survey.domain.design.studies import create_study  # noqa: E402
from survey.domain.imports.case_imports import import_cases  # noqa: E402
from survey.domain.taking_part.respondents import Respondent, add_respondents  # noqa: E402
from survey.importers.cases.columns import CaseChoices  # noqa: E402
from survey.importers.pictures.files import PictureFiles  # noqa: E402
from survey.importers.reader import RawFile  # noqa: E402
from survey.models import Study  # noqa: E402
from survey.rules.columns import Column  # noqa: E402
from survey.rules.comparisons import Compared  # noqa: E402
from survey.rules.definition import StudyDefinition  # noqa: E402
from survey.rules.instrument import Instrument  # noqa: E402
from survey.rules.refusal import Refusal  # noqa: E402

DATA = Path(os.environ["LIKEWISE_DATA"])
NUMBERS = [Column(name=f"x{number}", type="number") for number in range(10)]
TEXT = Column(name="text", type="text")


def ten_numbers(study: Study) -> pd.DataFrame:
    """It embeds the study's first column, so that no job is timed doing that."""
    column = study.case_set.columns[0]
    keys = list(study.case_set.cases.order_by("pk").values_list("key", flat=True))
    while True:
        try:
            cases, embeddings = sample_with_vectors(study.case_set, [column], keys)
            break
        except Refusal as refusal:
            if refusal.code != "not_ready":
                raise
    print("Embedded by", [one.name for one in embeddings[column.name]])
    components = PCA(10, random_state=0).fit_transform(embeddings[column.name][0].vectors(cases))
    return pd.DataFrame(components, cases.index, [one.name for one in NUMBERS])


def timed(kind: str, *studies: Study, **parameters: Callable[[Study], Any]) -> list[Result]:
    """The first study has the vectors, and the second the numbers."""
    results, seconds = [], []
    for study in studies:
        start = time.process_time()
        found = analyse(study, kind, **{name: of(study) for name, of in parameters.items()})
        seconds.append(time.process_time() - start)
        assert found.result, found.finding
        results.append(found.result)
        print(f"{kind}, {seconds[-1]:.1f} s: {found.finding}", flush=True)
    print(f"{kind}: {seconds[0] / seconds[1]:.2f} times the CPU of ten numbers")
    return results


def show(result: Result, table: str, *columns: str) -> None:
    print(result.frame(table)[["learner", *columns]].round(4).to_string(index=False))


def materials() -> None:
    folder, design = DATA / "materials", {"questions": [], "comparisons": {"triplets": 10}}
    case_set, _ = import_cases(
        file=RawFile("cases.csv", (folder / "cases.csv").read_bytes()),
        pictures=PictureFiles.in_folder(folder / "images"),
        choices=CaseChoices.of({"name": "materials"}),
        user=researcher(),
    )
    definition = StudyDefinition(title="Materials").changed(instrument=Instrument.parse(design))
    pictures = create_study(
        slug="materials", definition=definition, case_set=case_set, owner=researcher(), closed=True
    )
    numbers = store_study(ten_numbers(pictures), NUMBERS, **design)
    given = pd.DataFrame(votes(pd.read_csv(folder / "triplets.csv")).astype(str))
    showings = given.groupby([0, given[[1, 2]].min(axis=1), given[[1, 2]].max(axis=1)]).cumcount()
    answers = [
        Compared(anchor, near, far, "left", showing=earlier + 1)
        for (anchor, near, far), earlier in zip(given.to_numpy(), showings, strict=True)
    ]
    for study in (pictures, numbers):
        add_respondents(study=study, respondents=[Respondent("crowd", answers)])
    result, _ = timed("comparisons", pictures, numbers)
    show(result, "accuracy", "accuracy", "unseen", "unseen_low", "unseen_high", "unseen_questions")
    print("Ceiling:", result.facts["ceiling"])


def comments() -> tuple[pd.DataFrame, pd.DataFrame]:
    cases = pd.read_csv(DATA / "popquorn" / "comments.csv", index_col="id", keep_default_na=False)
    judgments = pd.read_csv(DATA / "popquorn" / "judgments.csv")
    return cases, judgments.rename(columns={"offensiveness": "rating"})


def popquorn() -> None:
    cases, judgments = comments()
    texts = store_study(cases, [TEXT], judgments)
    result, _ = timed("metrics", texts, store_study(ten_numbers(texts), NUMBERS, judgments))
    show(result, "pooling", "symmetric", "symmetric_low", "symmetric_high")
    show(result, "losses", "symmetric", "symmetric_low", "symmetric_high")
    show(result, "unseen", "correlation", "low", "high")


def downstream() -> None:
    """The first third of the comments teach the metric. The groups are drawn at random."""
    cases, judgments = comments()
    means = judgments.groupby("case")["rating"].mean()
    is_north = np.random.default_rng(0).random(len(cases)) < 0.5
    cases = cases.assign(group=np.where(is_north, "North", "South"), fair=means)
    cases = cases.assign(unfair=means + 0.3 * is_north, offensive=(means > 2).astype(int))
    others = [
        Column(name="group", type="category", role="detail", protected=True),
        *(Column(name=name, type="number", role="score") for name in ("fair", "unfair")),
        Column(name="offensive", type="number", role="outcome"),
    ]
    some = judgments[judgments["case"].isin(cases.index[:500])]
    texts = store_study(cases, [TEXT, *others], some)
    described = ten_numbers(texts).set_axis(cases.index).join(cases.drop(columns="text"))
    studies = texts, store_study(described, [*NUMBERS, *others], some)
    metrics = {result.job.study: result.job.public_id for result in timed("metrics", *studies)}
    for kind in ("audit", "frontier"):
        timed(kind, *studies, metric=metrics.get)


if __name__ == "__main__":
    call_command("migrate", verbosity=0)
    for name in sys.argv[1:] or ["materials", "popquorn", "downstream"]:
        {"materials": materials, "popquorn": popquorn, "downstream": downstream}[name]()
