import numpy as np
import pytest
from django.urls import reverse

from analysis.jobs.results import Result
from analysis.kinds.shared.files import metric_content, metric_files
from analysis.metric_learning import Metric
from survey.domain.design.case_sets import case_frame, store_case_set
from tests.support import made_up
from tests.support.raters import add_rater


def test_explorer(make_study, owner, run_job, owner_client):
    cases = made_up.defendants(40)
    cases["5"] |= {"sex": "<script>", "race": "<iframe>"}
    case_set = store_case_set(name="odd", owner=owner, columns=made_up.COLUMNS, cases=cases)
    study = make_study(case_set=case_set)
    add_rater(study, "a", range(1, 31))
    add_rater(study, "b", range(1, 31), rule=lambda case: case["age"] / 14)
    result = Result(run_job(study, "metrics", learners="euclidean", repeats=1, bootstraps=0))
    url = reverse("admin:job-page", args=[study.slug, result.job.public_id, "explorer"])
    judged = case_frame(case_set)[:30]

    def nearest_to_fifth(points):
        return np.sort(np.linalg.norm(points - points[4], axis=1))[1:6]

    for whose in metric_files(result):
        response = owner_client.get(url, {"case": " 5", "participant": whose or ""})
        metric = Metric.from_json(metric_content(result, whose))
        learned, plain = (
            [card["distance"] for card in cards] for cards in response.context["lists"].values()
        )
        assert learned == pytest.approx(nearest_to_fifth(metric.transform(judged)))
        assert plain == pytest.approx(nearest_to_fifth(metric.encode(judged)))

    assert "&lt;script&gt;" in response.text
    assert "Race: &lt;iframe&gt;" in response.text
    assert "No case “35” was judged" in owner_client.get(url, {"case": "35"}).text
    assert owner_client.get(url, {"participant": "nobody"}).status_code == 404
