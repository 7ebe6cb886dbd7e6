"""The CPU time of embedding, beside the libraries' own, and the memory that many texts take.

Run: python -m benchmarks.embedding [texts | pictures | memory]

It needs the extra “embeddings”. The first two read popquorn/ and materials/ in LIKEWISE_DATA,
and the last needs Linux.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import django
import numpy as np
import pandas as pd
import psutil
import torch
from django.conf import settings
from django.core.management import call_command
from PIL import Image
from sentence_transformers import SentenceTransformer
from sklearn.preprocessing import normalize
from transformers import AutoImageProcessor, AutoModel

os.environ["DJANGO_SETTINGS_MODULE"] = "benchmarks.referee.settings"
django.setup()

from analysis.embedding.networks import latest_revision  # noqa: E402
from analysis.embedding.pretrained import load_network  # noqa: E402
from analysis.jobs.embedding import sample_with_vectors  # noqa: E402
from benchmarks.referee.studies import researcher  # noqa: E402
from survey.domain.imports.case_imports import import_cases  # noqa: E402
from survey.importers.cases.columns import CaseChoices  # noqa: E402
from survey.importers.pictures.files import PictureFiles  # noqa: E402
from survey.importers.reader import RawFile  # noqa: E402
from survey.rules.refusal import Refusal  # noqa: E402
from tests.support.installation import Installation  # noqa: E402

DATA = Path(os.environ.get("LIKEWISE_DATA", ""))
MANY, EMBEDDED = 50_000, 18_000
# The other cases' vectors are made up, which saves time and takes as much memory.
FILL = """
import numpy as np
from django.conf import settings
from survey.domain.design.vectors import store_vectors
from survey.models import CaseSet
rows = np.random.default_rng(0).normal(0, 384**-0.5, ({many}, 384))
vectors = {{str(key): rows[key] for key in range({embedded}, {many})}}
made = {{"model": settings.TEXT_MODEL, "kind": "text", "revision": "{revision}"}}
store_vectors(case_set=CaseSet.objects.get(), column="text", vectors=vectors, **made)
"""


def stored(file: Path, pictures: PictureFiles | None = None) -> Callable[[], np.ndarray]:
    """What embeds the file's cases step by step, stores their vectors and reads them back."""
    case_set, _ = import_cases(
        file=RawFile(file.name, file.read_bytes()),
        pictures=pictures,
        choices=CaseChoices.of({"name": file.parent.name}),
        user=researcher(),
    )
    keys = list(case_set.cases.order_by("pk").values_list("key", flat=True))

    def embed() -> np.ndarray:
        while True:
            try:
                cases, embeddings = sample_with_vectors(case_set, case_set.columns, keys)
                return embeddings[case_set.columns[0].name][0].vectors(cases)
            except Refusal as refusal:
                if refusal.code != "not_ready":
                    raise

    return embed


def race(what: str, ours: Callable[[], np.ndarray], theirs: Callable[[], np.ndarray]) -> list:
    found, seconds = [], []
    for embed in (ours, theirs):
        start = time.process_time()
        found.append(normalize(embed()))
        seconds.append(time.process_time() - start)
    print(
        f"{len(found[0]):,} {what}: {seconds[0]:.1f} CPU s, and the library {seconds[1]:.1f}: "
        f"{seconds[0] / seconds[1]:.2f} times. Mean cosine between the two: "
        f"{(found[0] * found[1]).sum(axis=1).mean():.4f}"
    )
    return found


def texts() -> None:
    file = DATA / "popquorn" / "comments.csv"
    comments = pd.read_csv(file, keep_default_na=False)["text"].tolist()
    peer = SentenceTransformer(settings.TEXT_MODEL, device="cpu")
    for warm_up in (peer.encode, load_network("text", settings.TEXT_MODEL).embed):
        warm_up(comments[:32])
    race("texts", stored(file), lambda: peer.encode(comments))


def pictures() -> None:
    folder = DATA / "materials"
    files = [folder / "images" / name for name in pd.read_csv(folder / "cases.csv")["picture"]]
    processor = AutoImageProcessor.from_pretrained(settings.PICTURE_MODEL, backend="pil")
    model = AutoModel.from_pretrained(settings.PICTURE_MODEL)

    @torch.inference_mode()
    def peer(paths: list[Path]) -> np.ndarray:
        batches = (list(map(Image.open, paths[n : n + 8])) for n in range(0, len(paths), 8))
        outputs = (model(**processor(images=one, return_tensors="pt")) for one in batches)
        return torch.cat([output.pooler_output for output in outputs]).numpy()

    for warm_up in (peer, load_network("picture", settings.PICTURE_MODEL).embed):
        warm_up(files[:2])
    ours = stored(folder / "cases.csv", PictureFiles.in_folder(folder / "images"))
    votes, both = pd.read_csv(folder / "triplets.csv"), race("pictures", ours, lambda: peer(files))
    for name, vectors in zip(("Whole", "Cropped, as the library does"), both, strict=True):
        cosines = vectors @ vectors.T
        first, second = (cosines[votes["anchor"], votes[side]] for side in ("first", "second"))
        right = np.where(first > second, votes["votes_first"], votes["votes_second"]).sum()
        total = votes[["votes_first", "votes_second"]].sum(axis=None)
        print(f"{name}: the cosine predicts {right / total:.3f} of the votes")


def memory() -> None:
    """An audit's workers run the model, and then hold every case's vectors, TF-IDF's too."""
    random = np.random.default_rng(0)
    tones = ["rude", "cruel", "blunt", "dull", "calm", "polite", "kind", "warm"]
    tone, score = random.integers(len(tones), size=MANY), random.normal(size=MANY)
    cases = pd.DataFrame(
        {
            "text": [f"You are {tones[one]} in post {n}" for n, one in enumerate(tone)],
            "sex": random.choice(["Female", "Male"], MANY),
            "score": tone + score,
        }
    )
    judged = np.tile(np.arange(200), 5)
    rating = np.clip(np.round(1 + tone[judged] / 2 + random.normal(0, 0.5, len(judged))), 1, 5)
    judgments = {"participant": np.repeat([*"abcde"], 200), "case": judged, "tone": rating}
    with tempfile.TemporaryDirectory() as folder:
        site = Installation(Path(folder), DJANGO_SETTINGS_MODULE="likewise.settings")
        site.environment["PYTHONPATH"] = str(Path(__file__).parents[1])
        cases.to_csv(site.home / "cases.csv", index_label="id")
        pd.DataFrame(judgments).to_csv(site.home / "judgments.csv", index=False)
        site.run("setup")
        site.run("import_cases", "posts", "cases.csv", "--role", "text=feature")
        revision = latest_revision(settings.TEXT_MODEL)
        fill = FILL.format(many=MANY, embedded=EMBEDDED, revision=revision)
        site.run("shell", "--no-imports", "--command", fill)
        questions = "--new-question", "tone=scale"
        site.run("import_judgments", "posts", "judgments.csv", "--cases", "posts", *questions)
        audit = site.start("analyze", "posts", "audit")
        command, largest, together = psutil.Process(audit.pid), 0, 0
        while audit.poll() is None:
            with suppress(psutil.Error):
                sizes = [one.memory_full_info().pss / 1e6 for one in (command, *command.children())]
                largest, together = max(largest, *sizes), max(together, sum(sizes))
            time.sleep(0.5)
    assert audit.returncode == 0
    print(f"An audit of {MANY:,} texts: {together:,.0f} MB, and {largest:,.0f} MB in one process")


if __name__ == "__main__":
    torch.set_num_threads(1)
    call_command("migrate", verbosity=0)
    for name in sys.argv[1:] or ["texts", "pictures", "memory"]:
        {"texts": texts, "pictures": pictures, "memory": memory}[name]()
