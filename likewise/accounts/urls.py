from django.urls import path

from likewise.accounts import views

urlpatterns = [
    path("tokens/", views.tokens, name="tokens"),
    path("tokens/<slug:grant_id>/revoke/", views.revoke, name="token-revoke"),
]
