"""What `survey` asks of the applications above it, which answer in their `AppConfig.ready`."""

from collections.abc import Callable
from typing import Any

from django.http import FileResponse

# These run inside the removal's transaction, before any row goes, and may raise `Refusal`.
# The first are called with `study`, a query set of `participants`, and `since`: None if they go,
# or else the time from which what is stored of them is taken back. The second take `study`.
before_erasure: list[Callable[..., None]] = []
before_study_deletion: list[Callable[..., None]] = []

# These have a worker do what is too much for a request. They take `study`, `user`, the `role`
# that it needs, its `kind`, and that kind's arguments. The first returns what to redirect to. The
# second waits for the file, and returns None if no worker is running.
send_errand: Callable[..., Any]
await_file: Callable[..., FileResponse | None]

# This has a worker take a step of an import, and returns what to redirect to. It takes the pending
# upload, its study if there is one yet, a `key` or "", and the step's arguments.
send_upload: Callable[..., Any]

# For advice from a trained model. Both take `user` and `case_set`. The first gives a label for each
# model by its id. The second takes that id as `model`, and gives its output by case.
trained_models: Callable[..., dict[str, str]]
model_scores: Callable[..., dict[str, float]]
