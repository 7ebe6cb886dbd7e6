from django.urls import include, path

from analysis.api.jobs import JobCancel, JobDetail, JobList
from analysis.api.results import ResultChart, ResultFile, ResultTable
from analysis.api.sharing import Package, Report
from analysis.api.snapshots import SnapshotDetail, SnapshotFile, SnapshotList

job_patterns = [
    path("", JobDetail.as_view(), name="job"),
    path("cancel/", JobCancel.as_view(), name="job-cancel"),
    path("tables/<slug:name>.<slug:extension>", ResultTable.as_view(), name="job-table"),
    path("charts/<slug:name>.<slug:extension>", ResultChart.as_view(), name="job-chart"),
    path("files/<str:name>", ResultFile.as_view(), name="job-file"),
]
urlpatterns = [
    path("jobs/", JobList.as_view(), name="jobs"),
    path("jobs/<slug:id>/", include(job_patterns)),
    path("studies/<slug:slug>/report.html", Report.as_view(), name="report"),
    path("studies/<slug:slug>/package.zip", Package.as_view(), name="package"),
    path("snapshots/", SnapshotList.as_view(), name="snapshots"),
    path("snapshots/<slug:id>/", SnapshotDetail.as_view(), name="snapshot"),
    path("snapshots/<slug:id>/answers.json.gz", SnapshotFile.as_view(), name="snapshot-file"),
]
