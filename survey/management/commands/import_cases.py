from survey.domain.imports import from_options, options
from survey.management.importing import ImportCommand
from survey.models import CaseSet


class Command(ImportCommand):
    help = "Make a case set from a table with a row per case."
    takes = options.CASES
    carry_out = staticmethod(from_options.cases)

    def describe(self, outcome: from_options.Outcome) -> None:
        for column in CaseSet.objects.get(public_id=outcome.case_set).columns:
            remarks = [column.type, column.role, column.unit]
            if column.protected:
                remarks.append("protected")
            self.stdout.write(f"{column.name}: {', '.join(filter(None, remarks))}")
