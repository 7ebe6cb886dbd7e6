"""The case set of a study that draws its profiles. Each is stored once, and found by its levels."""

import secrets
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import count, islice
from random import Random

from django.db.models import F, ProtectedError

from survey.models import Case, CaseSet, Protocol, Researcher
from survey.rules.columns import CaseValues
from survey.rules.factorial import Factorial, profile_key
from survey.rules.slots import Slot, entries_of

EXAMPLES = 200
AT_ONCE = 2_000


def profile_set_for(
    factorial: Factorial, *, slug: str, owner: Researcher, own: CaseSet | None = None
) -> CaseSet:
    """A new one, or the study's `own` with its columns named as they now are."""
    specs = [column.plain() for column in factorial.columns]
    if own:
        own.column_specs = specs
        vars(own).pop("columns", None)
        own.save(update_fields=["column_specs"])
        return own
    taken = set(CaseSet.objects.filter(owner=owner).values_list("name", flat=True))
    stem = f"{slug[:44]}-profiles"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return CaseSet.objects.create(
        name=next(name for name in names if name not in taken),
        owner=owner,
        column_specs=specs,
        size=0,
        digest=secrets.token_hex(32),
        is_drawn=True,
    )


def example_profiles(factorial: Factorial) -> dict[str, CaseValues]:
    """What previews and checks use where other studies have a sample."""
    random = Random(0)
    drawn = (factorial.example(random) for _ in range(EXAMPLES))
    return {profile_key(levels): levels for levels in drawn}


def store_profiles_in(slots: Iterable[Slot], protocol: Protocol) -> None:
    """Call it with the study locked."""
    if (factorial := protocol.instrument.factorial) and protocol.instrument.draws_profiles:
        profiles = map(factorial.unpack, dict.fromkeys(entries_of(slots, "levels")))
        store_profiles(protocol.case_set, {profile_key(levels): levels for levels in profiles})


def store_profiles(case_set: CaseSet, profiles: Mapping[str, CaseValues]) -> None:
    keys = iter(profiles)
    while some := list(islice(keys, AT_ONCE)):
        known = set(case_set.cases.filter(key__in=some).values_list("key", flat=True))
        new = [Case(case_set=case_set, key=k, values=profiles[k]) for k in some if k not in known]
        Case.objects.bulk_create(new)
        CaseSet.objects.filter(pk=case_set.pk).update(size=F("size") + len(new))
        case_set.size += len(new)


def drop_unused_profiles() -> None:
    """Those of studies that are gone or redesigned, once no result needs them either."""
    for case_set in CaseSet.objects.filter(is_drawn=True, studies=None):
        with suppress(ProtectedError):
            case_set.delete()
