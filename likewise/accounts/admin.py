from typing import Any

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import Group
from django.http import HttpRequest
from knox import admin as knox_admin

from likewise.accounts.models import User

# Access comes from membership of a study, so Django's groups and permissions have no part.
admin.site.unregister(Group)
# Knox's own pages would let a superuser make a token in anyone's name.
admin.site.unregister(knox_admin.models.AuthToken)


@admin.register(User)
class ResearcherAdmin(UserAdmin):
    list_display = ("username", "email", "is_active", "is_superuser")
    list_filter = ()
    actions = None
    fieldsets = (
        (None, {"fields": ("username", "password", "email", "is_active", "is_superuser")}),
    )

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.is_staff = True
        super().save_model(request, obj, form, change)

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        """Logs and ledgers name their authors, so an account is deactivated, never deleted."""
        return False
