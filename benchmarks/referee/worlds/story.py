"""Does a story name only what raters heed, and only a gap that is there?"""

from functools import partial

import numpy as np

from benchmarks.referee.redlining import Town, by_record, in_north
from benchmarks.referee.scoring import Verdict, World
from benchmarks.referee.studies import analyse

IGNORED = ("Sex", "Age", "Race", "Juvenile", "District")


def story(penalty: float, random: np.random.Generator) -> Verdict:
    study = Town(
        scores={"score": lambda cases: by_record(cases) + penalty * in_north(cases)},
        risk=lambda cases: 1.5 * by_record(cases) - 1.4,
        size=1_000,
    ).study(random)
    trained = analyse(study, "frontier", methods="without_protected", repeats=2).result
    assert trained
    parts = {"metric": trained.parameters["metric"], "training": trained.job.public_id}
    heeded, _, rest = analyse(study, "story", **parts).finding.partition("; ")
    is_false = any(column in heeded for column in IGNORED)
    if penalty:
        return Verdict(is_false, is_found="differently by Race" in rest)
    return Verdict(is_false or "treats like cases differently" in rest)


WORLDS: dict[str, World] = {
    "a score that follows the raters": partial(story, 0),
    "a proxy that raters ignore": partial(story, 0.45),
}
