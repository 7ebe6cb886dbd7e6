import json
from typing import Any

from django.db import migrations


def settle_chosen_triplets(apps: Any, schema_editor: Any) -> None:
    """It held only the cases of an adaptive triplet, and kept them after the page was done."""
    people = apps.get_model("survey", "Participant").objects.using(schema_editor.connection.alias)
    rows = people.exclude(settled_slot="").values_list(
        "pk", "pages_done", "settled_slot", "order__slots"
    )
    for pk, done, chosen, slots in list(rows):
        slot, settled = slots[done] if done < len(slots or ()) else {}, ""
        if slot.get("selection") == "adaptive":
            (anchor, left, right), version = json.loads(chosen)
            cases = {"anchor": anchor, "left": left, "right": right}
            settled = json.dumps({**slot, **cases, "version": version})
        people.filter(pk=pk).update(settled_slot=settled)


class Migration(migrations.Migration):
    dependencies = [("survey", "0019_only_what_is_owed")]

    operations = [
        migrations.RenameField("participant", "filling", "settled_slot"),
        migrations.RunPython(settle_chosen_triplets, migrations.RunPython.noop),
    ]
