from django.urls import path

from survey.admin.asking import ask, runs, servers

RUN = "studies/<slug:slug>/models/<slug:run_id>/"

urlpatterns = [
    path("model-servers/", servers.servers, name="model-servers"),
    path("studies/<slug:slug>/models/", runs.models, name="models"),
    path("studies/<slug:slug>/models/ask/", ask.ask, name="model-ask"),
    path(RUN, runs.model, name="model"),
    path(f"{RUN}requests/", runs.requests, name="model-requests"),
    path(f"{RUN}cancel/", runs.cancel, name="model-cancel"),
    path(f"{RUN}remove/", runs.remove, name="model-remove"),
]
