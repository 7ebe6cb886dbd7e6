"""The recurring errand that gives adaptive studies their turns."""

import logging
import time
from datetime import timedelta

from django.db import InterfaceError, OperationalError
from django.utils import timezone
from django.utils.module_loading import import_string
from threadpoolctl import threadpool_limits

from survey.domain.fieldwork.choosing import (
    basis_of,
    protocols_due,
    protocols_in_use,
    record,
    replace_table,
    rest,
    take_turn,
    trusted_triplets,
)
from survey.models.protocol import Choosing, Protocol
from survey.rules.refusal import Refusal
from work import errands
from work.models import Errand

logger = logging.getLogger(__name__)

# After this many seconds it starts on no other study, and gives its place to other errands.
ERRAND_SECONDS = 2
# A study rests this many times the CPU time that its turn took.
REST = 2
REST_AFTER_FAILURE_SECONDS = 60
MEASURE_EVERY = timedelta(seconds=30)
FAILED = "The fit failed, and will be tried again in a minute. The worker’s log has the details."


@errands.register(
    "choosing",
    "Choosing triplets",
    every=timedelta(seconds=3),
    is_wanted=lambda: protocols_in_use().exists(),
)
def choosing(errand: Errand) -> None:
    end = time.monotonic() + ERRAND_SECONDS
    for protocol in protocols_due():
        _refresh(protocol)
        if time.monotonic() > end:
            return


def _refresh(protocol: Protocol) -> None:
    answers, last = trusted_triplets(protocol.study), getattr(protocol, "choosing", None)
    if last and last.basis == basis_of(answers) and not _needs_measuring(last):
        return
    # By name, so that a worker with nothing to fit never loads scikit-learn.
    read = import_string("analysis.adaptive.evidence.read_evidence")
    turn, start = take_turn(protocol), time.process_time()
    try:
        with threadpool_limits(1):
            basis, evidence = basis_of(answers), read(protocol, answers)
            if basis != turn.basis:
                triplets = evidence.choose(seed=turn.version)
                if not replace_table(turn, triplets, basis=basis, obstacle=evidence.obstacle):
                    return
                turn.basis = basis
            if _needs_measuring(turn):
                accuracy = evidence.accuracy()
                record(turn, accuracy=accuracy, measured_basis=basis, measured_at=timezone.now())
    except (OperationalError, InterfaceError):
        raise
    except Refusal as refusal:
        if refusal.code == "not_ready":  # with no basis it gets more turns, though nobody answers
            replace_table(turn, [], basis="", obstacle=str(refusal))
        else:
            replace_table(turn, [], basis="refused", obstacle=str(refusal))
            rest(turn, REST_AFTER_FAILURE_SECONDS)
    except Exception:
        logger.exception("Could not choose triplets for %s", protocol.study.slug)
        replace_table(turn, [], basis="failed", obstacle=FAILED)
        rest(turn, REST_AFTER_FAILURE_SECONDS)
    else:
        rest(turn, REST * (time.process_time() - start))


def _needs_measuring(turn: Choosing) -> bool:
    """Measuring takes ten fits to choosing's one, so it is done less often."""
    is_recent = turn.measured_at and timezone.now() - turn.measured_at < MEASURE_EVERY
    return turn.measured_basis != turn.basis and not (turn.accuracy and is_recent)
