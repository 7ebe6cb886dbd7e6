"""What other applications do when `survey` removes something. They register in `AppConfig.ready`.

Each hook runs inside the removal's transaction, before any row goes, and may raise `Refusal`.
"""

from collections.abc import Callable

# Called with `study` and `participants`, a query set.
before_erasure: list[Callable[..., None]] = []
# Called with `study`.
before_study_deletion: list[Callable[..., None]] = []
