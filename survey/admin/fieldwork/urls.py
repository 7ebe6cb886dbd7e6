from django.urls import URLPattern, URLResolver, include, path

from survey.admin.fieldwork import erasing, monitor, overview, participant, participants, screening

participant_patterns = [
    path("", participant.participant_page, name="participant"),
    path("override/", participant.override, name="participant-override"),
    path("erase/", erasing.erase, name="participant-erase"),
]
study_patterns: list[URLPattern | URLResolver] = [
    path("", overview.overview, name="study"),
    path("simulated/add/", overview.add_simulated, name="simulated-add"),
    path("simulated/remove/", overview.clear_simulated, name="simulated-remove"),
    path("monitor/", monitor.monitor, name="monitor"),
    path("monitor/figures/", monitor.figures, name="monitor-figures"),
    path("participants/", participants.participant_list, name="participants"),
    path("participants/search/", participants.search, name="participant-search"),
    path("participants/<slug:participant_id>/", include(participant_patterns)),
    path("screening/", screening.screening, name="screening"),
    path("screening/apply/", screening.apply, name="screening-apply"),
    path("erase-recruiter-ids/", erasing.erase_ids, name="erase-ids"),
]
urlpatterns = [path("studies/<slug:slug>/", include(study_patterns))]
