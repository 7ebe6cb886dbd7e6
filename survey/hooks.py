"""What `survey` asks of the applications above it, which answer in their `AppConfig.ready`."""

from collections.abc import Callable

# These run inside the removal's transaction, before any row goes, and may raise `Refusal`.
# The first are called with `study`, a query set of `participants`, and `since`: None if they go,
# or else the time from which what is stored of them is taken back. The second take `study`.
before_erasure: list[Callable[..., None]] = []
before_study_deletion: list[Callable[..., None]] = []

# These take `study`, change nothing, and raise `Refusal` if it cannot be deleted now.
study_deletion_checks: list[Callable[..., None]] = []

# For advice from a trained model. Both take `user` and `case_set`. The first gives a label for each
# model by its id. The second takes that id as `model`, and gives its output by case.
trained_models: Callable[..., dict[str, str]]
model_scores: Callable[..., dict[str, float]]
