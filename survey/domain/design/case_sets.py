"""Storing case sets, and reading them back."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence

import pandas as pd
from django.contrib.auth import get_user_model
from django.db import connection, transaction

from survey.datasets import COMPAS_COLUMNS, COMPAS_CREDIT, compas_cases
from survey.domain.access import case_sets_of
from survey.domain.design.pictures import add_pictures, mend_pictures, writing_pictures
from survey.importers.pictures.encoding import NewPicture
from survey.models import Case, CaseSet, Researcher, Role
from survey.rules.columns import CaseValues, Column
from survey.rules.refusal import Refusal

COMPAS = "compas"


def check_short_name(name: str, field: str = "name") -> None:
    """Studies and case sets are named in addresses, file names and commands."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}", name):
        raise Refusal(
            f"“{name}” cannot be a short name. Use up to 60 letters, digits, hyphens or "
            "underscores, starting with a letter or digit.",
            code="bad_name",
            field=field,
        )


def store_case_set(
    *,
    name: str,
    owner: Researcher | None,
    columns: Sequence[Column],
    cases: Mapping[str, CaseValues],
    credit: str = "",
    pictures: Sequence[NewPicture] = (),
) -> CaseSet:
    """Store cases by id. Storing the same content under the same name again changes nothing."""
    check_short_name(name)
    if name == COMPAS and owner is not None:
        why = f"“{COMPAS}” is the built-in case set. Choose another name."
        raise Refusal(why, code="name_taken", field="name")
    specs = [column.plain() for column in columns]
    # An event may be settled after its cases were stored, so it is no part of their digest.
    described = [column.changed(positive="").plain() for column in columns]
    content: list[object] = [described, list(cases.items())]
    if pictures:
        content.append({picture.name: picture.digest for picture in pictures})
    text = json.dumps(content, sort_keys=True, allow_nan=False)
    digest = hashlib.sha256(text.encode()).hexdigest()
    rows = [(key, json.dumps(values)) for key, values in cases.items()]
    with writing_pictures(pictures) as written, transaction.atomic(), connection.cursor() as cursor:
        if owner is None:  # no constraint keeps two requests from each storing a built-in set
            get_user_model().objects.select_for_update(no_key=True).order_by("pk").first()
        case_set, created = CaseSet.objects.get_or_create(
            owner=owner,
            name=name,
            defaults={
                "credit": credit,
                "column_specs": specs,
                "size": len(cases),
                "digest": digest,
            },
        )
        if case_set.digest != digest or not agrees_on_events(case_set, columns):
            why = f"You have a different case set named “{name}”. Choose another name."
            raise Refusal(why, code="name_taken", field="name")
        if created:  # bulk_create would hold SQLite's lock ten times as long
            into = f'{Case._meta.db_table} (case_set_id, "key", "values")'
            statement = f"INSERT INTO {into} VALUES (%s, %s, %s)"
            cursor.executemany(statement, [(case_set.pk, *row) for row in rows])
            add_pictures(case_set, written)
        else:
            mend_pictures(case_set, written)
    for column in columns:
        settle_event(case_set=case_set, column=column.name, positive=column.positive)
    return case_set


def agrees_on_events(case_set: CaseSet, columns: Sequence[Column]) -> bool:
    """Whether none of these columns names another event than the case set's own does."""
    named = {column.name: column.positive for column in columns if column.positive}
    settled = (own for own in case_set.columns if own.positive)
    return all(named.get(own.name, own.positive) == own.positive for own in settled)


def settle_event(*, case_set: CaseSet, column: str, positive: str) -> None:
    """Store which of a column's two values is the event, unless that is stored already."""
    if not positive or any(own.name == column and own.positive for own in case_set.columns):
        return
    with transaction.atomic():
        stored = CaseSet.objects.select_for_update().get(pk=case_set.pk)
        case_set.column_specs = [
            {"positive": positive} | spec if spec["name"] == column else spec
            for spec in stored.column_specs
        ]
        case_set.save(update_fields=["column_specs"])
    del case_set.columns


def compas_case_set() -> CaseSet:
    """The built-in case set, fetched on first use."""
    return CaseSet.objects.filter(owner=None, name=COMPAS).first() or store_case_set(
        name=COMPAS, owner=None, columns=COMPAS_COLUMNS, cases=compas_cases(), credit=COMPAS_CREDIT
    )


def case_sets_by_name(user: Researcher, role: Role = Role.OWNER) -> dict[str, CaseSet]:
    """Where researchers have given several the same name, each is known as `username/name`."""
    usable = list(case_sets_of(user, role).select_related("owner"))
    uses = Counter(case_set.name for case_set in usable)
    return {
        f"{one.owner.get_username()}/{one.name}"
        if one.owner and uses[one.name] > 1
        else one.name: one
        for one in usable
    }


def name_of(case_set: CaseSet, user: Researcher) -> str:
    """The name by which `find_case_set` gives this researcher this very one."""
    names = (name for name, one in case_sets_by_name(user).items() if one == case_set)
    return next(names, case_set.name)


def find_case_set(*, name: str, user: Researcher, role: Role = Role.OWNER) -> CaseSet:
    """The case set that `user` knows by this name. Their own comes before a colleague's."""
    if name == COMPAS:
        return compas_case_set()
    usable = case_sets_by_name(user, role)
    namesakes = {known: one for known, one in usable.items() if one.name == name}
    own = (one for one in namesakes.values() if one.owner == user)
    if found := next(own, usable.get(name)):
        return found
    if namesakes:
        why = f"Several case sets are named “{name}”. Choose from {', '.join(namesakes)}."
        raise Refusal(why, code="unknown_cases", field="cases")
    if (
        case_sets_of(user)
        .filter(name=name.rpartition("/")[2])
        .exclude(pk__in=[one.pk for one in usable.values()])
        .exists()
    ):
        why = f"Using the case set “{name}” here takes the role of {role} in its study."
        raise Refusal(why, code="unknown_cases", field="cases")
    known = ", ".join(sorted({COMPAS, *usable}))
    raise Refusal(
        f"There is no case set named “{name}”. Choose from {known}.",
        code="unknown_cases",
        field="cases",
    )


def case_frame(case_set: CaseSet) -> pd.DataFrame:
    """All cases in the file's order, indexed by id. Number columns are floats."""
    rows = dict(case_set.cases.order_by("pk").values_list("key", "values").iterator())
    frame = pd.DataFrame(
        list(rows.values()),
        index=pd.Index(rows, name="case"),
        columns=[column.name for column in case_set.columns],
    )
    numbers = (column.name for column in case_set.columns if column.type == "number")
    return frame.astype(dict.fromkeys(numbers, float))
