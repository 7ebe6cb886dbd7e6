from django.urls import path

from analysis.admin.sharing import package, report

urlpatterns = [
    path("studies/<slug:slug>/report/", report.report, name="report"),
    path("studies/<slug:slug>/package/", package.download, name="package"),
    path("packages/import/", package.upload, name="package-import"),
]
