from django.urls import URLPattern, URLResolver, include, path

from survey.admin.fieldwork import erasing, monitor, participant, participants, screening

participant_patterns = [
    path("", participant.participant_page, name="participant"),
    path("override/", participant.override, name="participant-override"),
    path("consent/", participant.consent, name="participant-consent"),
    path("link/", participant.link, name="participant-link"),
    path("erase/", erasing.erase, name="participant-erase"),
]
study_patterns: list[URLPattern | URLResolver] = [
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
