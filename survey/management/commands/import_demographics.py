from survey.domain.imports import from_options, options
from survey.management.base import find_study
from survey.management.importing import SLUG, ImportCommand


class Command(ImportCommand):
    help = "Join Prolific's demographic export to a study's participants."
    takes = (SLUG, *options.DEMOGRAPHICS)
    carry_out = staticmethod(from_options.demographics)
    study_named = staticmethod(find_study)
