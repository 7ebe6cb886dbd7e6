from survey.models import Study


def lock_study(study_id: int) -> Study:
    """Take turns with the study's other enrolments, payouts and erasures, until the commit."""
    # A full lock would stop a finisher's ledger entries from committing, and deadlock with them.
    return Study.objects.select_for_update(no_key=True).get(pk=study_id)
