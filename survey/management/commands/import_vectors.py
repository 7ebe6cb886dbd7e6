from survey.domain.imports import from_options, options
from survey.management.importing import ImportCommand
from survey.rules.options import Option


class Command(ImportCommand):
    help = "Give a case set's texts or pictures the vectors that you made elsewhere."
    takes = (Option("cases", "the case set", is_required=True), *options.VECTORS)
    carry_out = staticmethod(from_options.vectors)
