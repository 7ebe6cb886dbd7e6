"""Taking an erased participant's own rows and files out of the results that hold them.

From the erasure's commit, `Result` shows nothing of theirs. This then rewrites what is stored.
"""

from contextlib import suppress

from django.db import transaction

from analysis.jobs.files import MissingFile
from analysis.jobs.results import MAIN_FILE, Result
from analysis.models import Job
from work.files import delete_on_commit, dropping_unkept, keep, new_place, write_file


def scrub_results() -> None:
    for job in Job.objects.filter(erasures_pending__gt=0):
        result, files = Result(job), job.result_files
        with suppress(MissingFile), dropping_unkept() as written:
            kept = {name: files[name] for name in result.file_names}
            place = new_place(f"results/{job.public_id}", MAIN_FILE)
            written.append(write_file(place, result.file(MAIN_FILE)))
            # After a further erasure meanwhile, it is left for that one's turn.
            as_read = Job.objects.filter(pk=job.pk, erasures_pending=job.erasures_pending)
            with transaction.atomic():
                if as_read.update(result_files={**kept, MAIN_FILE: place}, erasures_pending=0):
                    keep(written)
                    delete_on_commit(set(files.values()) - set(kept.values()))
