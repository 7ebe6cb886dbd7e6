from survey.domain.imports import from_options, options
from survey.management.importing import ImportCommand


class Command(ImportCommand):
    help = "Give a case set's texts or pictures the vectors that you made elsewhere."
    takes = options.VECTORS
    carry_out = staticmethod(from_options.vectors)
