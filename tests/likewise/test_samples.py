import html
import re
import threading

import pytest

from analysis.apps import ANALYSES
from analysis.models import Job
from likewise import samples
from likewise.models import Sample
from likewise.samples import analyse_samples, make_samples
from survey.domain.design.deletion import delete_study
from survey.domain.design.starting import new_study
from survey.domain.fieldwork.erasure import remove_simulated
from survey.models import Study


@pytest.fixture(autouse=True)
def few_participants(monkeypatch):
    designs = {kind: one._replace(participants=3) for kind, one in samples.OTHER_DESIGNS.items()}
    monkeypatch.setattr(samples, "OTHER_DESIGNS", designs)
    monkeypatch.setattr(samples, "STAND_IN", samples.STAND_IN._replace(participants=3))


@pytest.fixture
def hanging_fetches(monkeypatch):
    answered = threading.Event()
    for name in ("compas_table", "published_judgments"):
        monkeypatch.setattr(samples, name, answered.wait)
    yield
    answered.set()


def start(owner):
    said = []
    answered = make_samples(owner=owner, say=said.append, patience=0.01)
    analyse_samples(answered=answered, owner=owner, say=said.append)
    return said


def test_fetches_that_hang_leave_a_simulated_demo_which_is_made_once(owner, hanging_fetches):
    (notice,) = start(owner)
    assert "slow to come" in notice
    assert "simulated raters and defendants" in notice
    consent = Study.objects.get(slug="bail").protocol.instrument.consent
    assert "simulated defendants" in consent
    assert "real defendants" not in consent
    assert set(Job.objects.values_list("kind", flat=True)) == set(ANALYSES)
    assert all(job.is_simulated for job in Job.objects.all())

    made = Study.objects.count(), Job.objects.count()
    start(owner)
    assert (Study.objects.count(), Job.objects.count()) == made

    Job.objects.filter(kind="summary").delete()
    Study.objects.get(slug="simulated-advice").jobs.all().delete()
    trust = Study.objects.get(slug="simulated-trust")
    trust.jobs.all().delete()
    delete_study(study=trust, user=owner)
    start(owner)
    assert (Study.objects.count(), Job.objects.count()) == (made[0] - 1, made[1] - 3)

    Sample.objects.filter(name__startswith="advice").delete()
    remove_simulated(study=Study.objects.get(slug="simulated-advice"), user=owner)
    assert "“Advice” was not run on “simulated-advice”" in start(owner)[-1]


@pytest.mark.slow
def test_the_published_study_has_every_analysis_or_a_simulated_one_beside_it(
    owner, owner_client, public_data
):
    analyse_samples(answered=make_samples(owner=owner, say=print), owner=owner, say=pytest.fail)
    on_real_answers = {job.kind for job in Job.objects.all() if not job.used_simulated_answers}
    assert on_real_answers == set(ANALYSES) - {"advice", "alignment", "comparisons", "outcomes"}
    assert set(Job.objects.values_list("kind", flat=True)) == set(ANALYSES)

    home = owner_client.get("/admin/").text
    order = ["/bail/", "/wang-2019/", "Take the survey", "Audit COMPAS", "/simulated-"]
    assert sorted(order, key=home.index) == order
    survey, *results = map(html.unescape, re.findall(r'<h3><a href="(.*?)"', home))
    assert "I agree" in owner_client.get(survey).text
    assert [owner_client.get(link).context["job"].kind for link in results] == ["metrics", "audit"]
    new_study(user=owner, slug="my-own", template="conjoint")
    assert "Things to try" not in owner_client.get("/admin/").text
