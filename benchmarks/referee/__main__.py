"""How often each analysis states something false, in made-up worlds whose truth is known.

Run: python -m benchmarks.referee [--studies N] [--seed N] [--only TEXT] [KIND ...]

Each study is stored, launched with the default settings, run and worded as a real one is.
"""

import argparse
import os
import time

import django
from django.core.management import call_command

os.environ["DJANGO_SETTINGS_MODULE"] = "benchmarks.referee.settings"
django.setup()

from benchmarks.referee.scoring import KINDS, Score, verdicts_of, worlds_of  # noqa: E402


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("kinds", nargs="*", help=", ".join(KINDS))
    parser.add_argument("--studies", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="the worlds whose names hold this text")
    options = parser.parse_args()
    call_command("migrate", verbosity=0)
    print("| Kind | World | Studies | False claims | Coverage | Power | CPU a study | Targets |")
    print("|---|---|--:|--:|--:|--:|--:|---|")
    for kind in options.kinds or KINDS:
        for name, world in worlds_of(kind).items():
            if options.only in name:
                start = time.process_time()
                score = Score.of(verdicts_of(world, options.studies, options.seed))
                seconds = (time.process_time() - start) / options.studies
                shares = ["–" if share is None else f"{share:.1%}" for share in score]
                cells = [kind, name, options.studies, *shares, f"{seconds:.2f} s"]
                cells.append("met" if score.meets_targets else "MISSED")
                print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
