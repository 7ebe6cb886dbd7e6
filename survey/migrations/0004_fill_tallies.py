from collections import Counter
from typing import Any

from django.db import migrations


def fill_tallies(apps: Any, schema_editor: Any) -> None:
    """Count live finishers. The next enrolment adds whoever is at work, which time decides."""
    finishers = apps.get_model("survey", "Participant").objects.filter(
        origin="live", status="finished"
    )
    for study, condition in finishers.values_list("study", "condition").distinct():
        arm = finishers.filter(study=study, condition=condition)
        cases: Counter[str] = Counter()
        for slots in arm.values_list("order__slots", flat=True).iterator():
            cases.update({slot["case"] for slot in slots or () if "case" in slot})
        apps.get_model("survey", "Tally").objects.create(
            study_id=study, condition=condition, people=arm.update(is_tallied=True), cases=cases
        )


def empty_tallies(apps: Any, schema_editor: Any) -> None:
    apps.get_model("survey", "Tally").objects.all().delete()
    apps.get_model("survey", "Participant").objects.update(is_tallied=False)


class Migration(migrations.Migration):
    dependencies = [("survey", "0003_tallies")]

    operations = [migrations.RunPython(fill_tallies, empty_tallies)]
