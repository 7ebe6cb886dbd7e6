from survey.domain.imports import from_options, options
from survey.management.importing import SLUG, ImportCommand


class Command(ImportCommand):
    help = "Import answers to triplets, pairs and odd ones out, and make the study if it is new."
    takes = (SLUG, *options.COMPARISONS)
    carry_out = staticmethod(from_options.comparisons)
