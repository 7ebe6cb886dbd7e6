"""An errand from outside the source, which writes a file of a study's cases."""

from survey.rules.refusal import Refusal
from work import errands


@errands.register("roll_call", "Calling the roll", makes_file=True)
def roll_call(errand, study, most):
    if most < 1:
        raise Refusal("Ask for at least one case.")
    keys = study.case_set.cases.order_by("pk").values_list("key", flat=True)
    errand.output.write(" ".join(keys[:most]).encode())
    errand.filename = f"{study.slug}.txt"
