"""How many fewer answers chosen triplets need, through the real server and its worker.

python -m benchmarks.adaptive.served [--share 0.3] [--pace SECONDS] [--studies N] [--together N]
"""

import argparse
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from analysis.metric_learning import FeatureEncoder, TripletMetric
from analysis.metric_learning.comparisons import hits, triplet_margins
from benchmarks.choosing_triplets import N_CASES, N_RATERS, PANELS, Panel, report
from benchmarks.metric_study import NINE_FEATURES, defendants
from benchmarks.serving.harness import site
from tests.support.deployment import Deployment
from tests.support.installation import wait_until
from tests.support.simulated_comparisons import random_questions
from tests.support.visitor import Visitor

TRIPLETS_EACH = 40
ARRIVAL_SECONDS = 40
READING_SECONDS = 10  # of the instructions
RANDOM_SIZES = [200, 400, 800, 1600]
CHOSEN_SIZES = [100, 200, 300, 400, 600, 800]
# The raters know a case by its number, which is text and so no feature.
MAKE_STUDY = """
import json, pathlib
from survey.datasets import COMPAS_COLUMNS
from survey.domain.design.case_sets import store_case_set
from survey.management.base import admin_user
from survey.rules.columns import Column
from tests.support.templates import from_template
columns = [*COMPAS_COLUMNS, Column(name="number", type="text", role="detail")]
for slug in {slugs!r}:
    cases = json.loads(pathlib.Path(slug + ".json").read_text())
    cases = store_case_set(name=slug, owner=admin_user(), columns=columns, cases=cases)
    from_template("triplets", admin_user(), cases, slug, **{changes!r})
"""
ANSWERS = """
SELECT a.key, l.key, r.key, c.answers, c.participant_id, c.selection, c.shown
FROM survey_comparison c JOIN survey_case a ON a.id = c.anchor_id
JOIN survey_case l ON l.id = c.left_id JOIN survey_case r ON r.id = c.right_id
JOIN survey_caseset s ON s.id = a.case_set_id WHERE s.name = '{slug}' ORDER BY c.id
"""


class Study:
    def __init__(self, seed: int, raters: str) -> None:
        self.slug, self.seed = f"study-{seed}", seed
        cases = defendants().sample(N_CASES + 1000, random_state=seed)
        self.X = FeatureEncoder(NINE_FEATURES).fit(cases[:N_CASES]).transform(cases)
        self.panel = Panel(raters, self.X, np.random.default_rng(seed))
        numbers = list(map(str, range(N_CASES)))
        self.cases = cases[:N_CASES].assign(number=numbers).set_axis(numbers)

    def take_part(self, url: str, rater: int, pace: float) -> list[float]:
        """Return how long each answer and the next page took."""
        random, waits = np.random.default_rng([self.seed, rater]), []
        visitor = Visitor(url, self.slug)
        time.sleep(random.uniform(0, ARRIVAL_SECONDS))
        assert visitor.open() == visitor.submit() == 200
        time.sleep(READING_SECONDS)
        while not visitor.is_finished:
            fields = visitor.first_options()
            if shown := re.findall(r"Number (\d+)", visitor.html):
                time.sleep(pace * random.uniform(0.5, 1.5))
                chance = self.panel.chances(np.array([shown], dtype=int), rater)[0]
                fields["chosen"] = "left" if random.random() < chance else "right"
            visitor.connection.close()  # the server may be about to, since it has lain idle
            start = time.monotonic()
            assert visitor.submit(fields) == 200, visitor.html
            waits.append(time.monotonic() - start)
        return waits

    def results(self, deployment: Deployment) -> tuple[list[float], dict[str, float]]:
        """The errors after RANDOM_SIZES and CHOSEN_SIZES, and how the choosing went."""
        names = ["anchor", "left", "right", "answers", "who", "selection", "shown"]
        rows = pd.DataFrame(deployment.rows(ANSWERS.format(slug=self.slug)), columns=names)
        assert len(rows) == N_RATERS * TRIPLETS_EACH
        asked = rows[names[:3]].to_numpy(dtype=int)
        chose_left = rows["answers"].str.contains("left").to_numpy()[:, None]
        served, panel = np.where(chose_left, asked, asked[:, [0, 2, 1]]), self.panel
        at_random = panel.answer(random_questions(panel.random, N_CASES, RANDOM_SIZES[-1]))
        studies = [(at_random[:n], np.arange(n) % N_RATERS) for n in RANDOM_SIZES]
        studies += [(served[:n], rows["who"][:n]) for n in CHOSEN_SIZES]
        truth, seen = panel.truth(), self.X[:N_CASES]
        fits = [TripletMetric().fit(seen, *study) for study in studies]
        fresh = panel.answer(random_questions(panel.random, N_CASES, 20_000))
        monitor = deployment.value(
            "SELECT accuracy FROM survey_choosing c JOIN survey_protocol p ON p.id = protocol_id "
            f"JOIN survey_study s ON s.id = p.study_id WHERE s.slug = '{self.slug}'"
        )
        return [truth.error(fit.transform(self.X)) for fit in fits], {
            "share chosen": (rows["selection"] == "adaptive").mean(),
            "answers to a table": len(rows) / rows["shown"].nunique(),
            "monitor's accuracy": json.loads(monitor)["learned"][0],
            "accuracy on fresh answers": hits(
                triplet_margins(fits[-1].transform(seen), fresh)
            ).mean(),
        }


def make_studies(deployment: Deployment, studies: list[Study], share: float) -> None:
    for study in studies:
        study.cases.to_json(deployment.home / f"{study.slug}.json", orient="index")
    shown = ", ".join(f"{{{feature['column']}}}" for feature in NINE_FEATURES)
    changes = {
        "vignette": f"Number {{number}}: {shown}",
        "layout": "vignette",
        "comparisons": {"triplets": TRIPLETS_EACH, "adaptive": True, "random_share": share},
    }
    deployment.python(MAKE_STUDY.format(slugs=[one.slug for one in studies], changes=changes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--share", type=float, default=0.3, help="of triplets that stay random")
    parser.add_argument("--pace", type=float, default=8, help="mean seconds for each answer")
    parser.add_argument("--studies", type=int, default=10)
    parser.add_argument("--together", type=int, default=10, help="studies that run at once")
    parser.add_argument("--raters", choices=PANELS, default=PANELS[0])
    options, waits = parser.parse_args(), []
    studies = [Study(seed, options.raters) for seed in range(options.studies)]
    with site("sqlite") as (deployment, _):
        make_studies(deployment, studies, options.share)
        with (
            deployment.serving("--only", "web") as url,
            # Apart, or the scheduler would starve it in favour of the raters' own threads.
            deployment.working(start_new_session=True),
            ThreadPoolExecutor(options.together * N_RATERS) as pool,
        ):
            wait_until(lambda: deployment.rows("SELECT name FROM work_worker"))
            for first in range(0, len(studies), options.together):
                sessions = [
                    pool.submit(study.take_part, url, rater, options.pace)
                    for study in studies[first : first + options.together]
                    for rater in range(N_RATERS)
                ]
                waits += [wait for session in sessions for wait in session.result()]
        with threadpool_limits(1):
            errors, facts = zip(*(study.results(deployment) for study in studies), strict=True)
    report(str(vars(options)), np.array(errors), RANDOM_SIZES, CHOSEN_SIZES)
    print(pd.DataFrame(facts).agg(["mean", "min", "max"]).round(3).to_string())
    print("ms to the next page, median and p99:", np.percentile(waits, [50, 99]).round(3) * 1000)


if __name__ == "__main__":
    main()
