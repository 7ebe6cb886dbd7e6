from survey.domain.imports import options, unattended
from survey.management.importing import SLUG, ImportCommand


class Command(ImportCommand):
    help = "Import answers gathered elsewhere. A new study needs --new-question or --template."
    takes = (SLUG, *options.JUDGMENTS)
    carry_out = staticmethod(unattended.judgments)
