from django.urls import path

from survey.participant import entry, pictures, views

app_name = "participant"
urlpatterns = [
    path("<slug:slug>/", entry.entry, name="entry"),
    path("<slug:slug>/<slug:token>/", views.page, name="page"),
    path("<slug:slug>/<slug:token>/withdraw/", views.withdrawal, name="withdraw"),
    path("<slug:slug>/<slug:token>/pictures/<slug:public_id>/", pictures.picture, name="picture"),
]
