from django.urls import path

from survey.admin.exports import data

urlpatterns = [
    path("studies/<slug:slug>/data/", data.data, name="data"),
    path("studies/<slug:slug>/exports/<slug:table>.<slug:format>", data.export, name="export"),
]
