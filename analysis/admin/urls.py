from django.urls import URLPattern, URLResolver, include, path

from analysis.admin import importing, jobs, launch, results, sharing

job_patterns = [
    path("", jobs.job_page, name="job"),
    path("progress/", jobs.job_progress, name="job-progress"),
    path("cancel/", jobs.cancel, name="job-cancel"),
    path("rename/", jobs.rename, name="job-rename"),
    path("delete/", jobs.delete, name="job-delete"),
    path("again/", jobs.run_again, name="job-again"),
    path("charts/<slug:name>.<slug:format>", results.chart, name="job-chart"),
    path("thumbnail.png", results.thumbnail, name="job-thumbnail"),
    path("tables/<slug:name>.<slug:format>", results.table, name="job-table"),
    path("files/<str:name>", results.file, name="job-file"),
    path("pages/<slug:name>/", results.page, name="job-page"),
]
study_patterns: list[URLPattern | URLResolver] = [
    path("analyses/", jobs.job_list, name="jobs"),
    path("analyses/new/", launch.choose, name="job-choose"),
    path("analyses/new/<slug:kind>/", launch.launch, name="job-launch"),
    path("analyses/start/<slug:kind>/", launch.start, name="job-start"),
    path("jobs/<slug:job_id>/", include(job_patterns)),
    path("report/", sharing.report, name="report"),
    path("report/contents/", sharing.report_contents, name="report-contents"),
    path("package/", sharing.package, name="package"),
]
urlpatterns = [
    path("studies/<slug:slug>/", include(study_patterns)),
    path("packages/import/", importing.upload_package, name="package-import"),
]
