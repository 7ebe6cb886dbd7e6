from django.urls import include, path

from survey.admin.pay import adjustments, batches, reconciling

patterns = [
    path("", batches.pay, name="pay"),
    path("batches/", batches.create, name="batch-new"),
    path("batches/<slug:batch_id>/", batches.batch_page, name="batch"),
    path("batches/<slug:batch_id>/paid/", batches.paid, name="batch-paid"),
    path("batches/<slug:batch_id>/discard/", batches.discard, name="batch-discard"),
    path("reconcile/", reconciling.reconcile, name="reconcile"),
    path("participants/<slug:participant_id>/", adjustments.account, name="participant-pay"),
]
urlpatterns = [path("studies/<slug:slug>/pay/", include(patterns))]
