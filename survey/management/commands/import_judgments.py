from survey.domain.imports import from_options, options
from survey.management.importing import SLUG, ImportCommand


class Command(ImportCommand):
    help = "Import answers gathered elsewhere. A new study needs --new-question or --template."
    takes = (SLUG, *options.JUDGMENTS)
    carry_out = staticmethod(from_options.judgments)
