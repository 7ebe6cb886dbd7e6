from survey.models import Activity, Researcher, Study


def log_activity(*, study: Study, actor: Researcher | None, text: str) -> None:
    """Add a line to the study's log, which owners read. It must hold no recruiter id."""
    Activity.objects.create(study=study, actor=actor, text=text)
