import pytest
from django.core.management import CommandError

from tests.support.imports import run, saved
from tests.support.participants import take_part

A, B, C = "a" * 24, "b" * 24, "c" * 24
HEADER = (
    "Submission id,Participant id,Status,Started at,Time taken,Completion code,Age,Sex,Contact\n"
)


def row(pid, age, sex):
    return f"{pid[::-1]},{pid},APPROVED,2024-05-22T10:00:00Z,300,C0DE,{age},{sex},x@example.org\n"


def test_only_what_describes_a_person_is_joined(study, tmp_path):
    first, second = take_part(study, pid=A), take_part(study, pid=B)
    file = saved(
        tmp_path, HEADER + row(A, 30, "Female") + row(B, 41, "DATA_EXPIRED") + row(C, 5, "Male")
    )

    said = run("import_demographics", "trial", file)

    joined = dict(study.participants.values_list("key", "demographics"))
    assert joined == {first.key: {"Age": "30", "Sex": "Female"}, second.key: {"Age": "41"}}
    assert "not in the study: 1." in said
    assert "changed 0" in run("import_demographics", "trial", file)


def test_revoked_consent_removes_what_was_stored(study, tmp_path):
    take_part(study, pid=A)
    run("import_demographics", "trial", saved(tmp_path, HEADER + row(A, 30, "Female")))

    revoked = row(A, "CONSENT_REVOKED", "CONSENT_REVOKED")
    run("import_demographics", "trial", saved(tmp_path, HEADER + revoked))

    assert study.participants.get().demographics == {}


@pytest.mark.parametrize(
    ("pid", "reason"), [(C, "No id in the file"), ("5.6E+23", "a spreadsheet")]
)
def test_ids_that_match_nobody_are_refused(study, tmp_path, pid, reason):
    with pytest.raises(CommandError, match=reason):
        run("import_demographics", "trial", saved(tmp_path, HEADER + row(pid, 30, "Male")))
