from django.urls import path

from survey.admin.fieldwork.overview import overview

urlpatterns = [path("studies/<slug:slug>/", overview, name="study")]
