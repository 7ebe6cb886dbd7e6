"""Server CPU for an answer on each template's pages, beside the bail study's.

python -m benchmarks.serving.page_kinds sqlite|postgresql [--only KIND…]
"""

import argparse
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from benchmarks.serving.harness import DATABASES, STUDY, cpu_seconds, print_table, site
from tests.support.visitor import Visitor

PARTICIPANTS = 10
ROUNDS = 6
ANSWERS_EACH = 24  # in a round
TEMPLATES = ("advice", "conjoint", "triplets", "one-picture", "three-pictures")

MAKE_STUDIES = f"""
from survey.management.base import admin_user, find_study
from survey.rules.definition import read_template
from survey.domain.design.starting import HOUSES, case_set_named
from tests.support.pictures import pictured_study
from tests.support.templates import from_template
owner, cases = admin_user(), find_study("{STUDY}").case_set
bare = dict(practice={{}}, comprehension_questions=[], attention_checks=[], cases_each=200)
revising = read_template("advice").instrument.conditions[:1]
from_template("advice", owner, cases, slug="advice", conditions=revising, **bare)
from_template("conjoint", owner, slug="conjoint", **bare)
asked = dict(triplets=200, adaptive=True, random_share=0.05)
protocol = from_template("triplets", owner, cases, slug="triplets", comparisons=asked).protocol
for start in range(2_000):
    protocol.next_triplets.create(cases=protocol.case_keys[start % 190 :][:3], version=1)
of_bail = read_template("bail").instrument.questions
pictured_study(owner, count=200, slug="one-picture", questions=of_bail)
houses = case_set_named(name=HOUSES, user=owner)
from_template("pictures", owner, houses, slug="three-pictures", comparisons=dict(triplets=200))
"""


def answer(visitor: Visitor, count: int) -> None:
    for _ in range(count):
        fields = {name: given or "50" for name, given in visitor.first_options().items()}
        assert visitor.submit(fields) == 200
        assert not re.search("problem|banner", visitor.html), visitor.html


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", choices=DATABASES)
    parser.add_argument("--only", nargs="+", choices=TEMPLATES, default=TEMPLATES)
    arguments = parser.parse_args()
    with site(arguments.database) as (deployment, services):
        deployment.python(f"exec({MAKE_STUDIES!r}, {{}})")
        with deployment.serving("--only", "web") as url, ThreadPoolExecutor(PARTICIPANTS) as pool:
            crowds = {
                slug: [Visitor(url, slug) for _ in range(PARTICIPANTS)]
                for slug in (STUDY, *arguments.only)
            }
            spent = Counter[str]()
            # The studies take turns, so that a slow moment of the machine falls on all of them.
            for round_ in range(ROUNDS + 1):
                for slug, visitors in crowds.items():
                    if not round_:
                        list(pool.map(Visitor.open, visitors))
                    before = cpu_seconds([deployment.server, *services])
                    list(pool.map(lambda visitor: answer(visitor, ANSWERS_EACH), visitors))
                    if round_:  # the first only warms up
                        spent[slug] += cpu_seconds([deployment.server, *services]) - before
    answers = ROUNDS * PARTICIPANTS * ANSWERS_EACH
    print_table(
        [
            {
                "template": "bail" if slug == STUDY else slug,
                "CPU ms an answer": 1000 * seconds / answers,
                "times a bail page's": seconds / spent[STUDY],
            }
            for slug, seconds in spent.items()
        ]
    )


if __name__ == "__main__":
    main()
