from survey.domain.imports import options, unattended
from survey.management.importing import ImportCommand


class Command(ImportCommand):
    help = "Give a case set's texts or pictures the vectors that you made elsewhere."
    takes = options.VECTORS
    carry_out = staticmethod(unattended.vectors)
