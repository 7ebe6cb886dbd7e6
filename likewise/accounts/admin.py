from typing import Any

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import AdminPasswordChangeForm, UserChangeForm
from django.contrib.auth.models import Group
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from knox import admin as knox_admin

from likewise.accounts.models import User
from survey.domain.design.team import studies_relying_on
from survey.rules.prose import listed

# Access comes from membership of a study, so Django's groups and permissions have no part.
admin.site.unregister(Group)
# Knox's own pages would let a superuser make a token in anyone's name.
admin.site.unregister(knox_admin.models.AuthToken)

LABELS = {"is_superuser": "Manages accounts"}
HELP = {
    "is_active": "Clear this to lock the account and its API tokens. Accounts are never deleted.",
    "is_superuser": "May add and change researchers. This alone opens no study.",
}


class NewPasswordForm(AdminPasswordChangeForm):
    """Without the option of having no password, since there is no other way to log in."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields.pop("usable_password", None)


class ResearcherForm(UserChangeForm):
    def clean(self) -> None:
        super().clean()
        user, stays = self.instance, self.cleaned_data.get("is_active")
        # Under the lock, two managers cannot each demote the other.
        managers = User.objects.select_for_update().filter(is_active=True, is_superuser=True)
        if list(managers) == [user] and not (stays and self.cleaned_data.get("is_superuser")):
            self.add_error(None, "Nobody else manages accounts. Let someone else do so first.")
        if user.is_active and not stays and (running := studies_relying_on(user)):
            self.add_error(
                "is_active",
                f"They are the only owner of {listed(study.slug for study in running)}, which "
                "takes participants or owes them money. They must close and pay it, or add an "
                "owner. To keep them out meanwhile, set a new password.",
            )


@admin.register(User)
class ResearcherAdmin(UserAdmin):
    list_display = ("username", "email", "is_active", "manages_accounts")
    form = ResearcherForm
    change_password_form = NewPasswordForm
    change_user_password_template = "accounts/new_password.html"
    list_filter = ()
    actions = None
    add_fieldsets = ((None, {"fields": ("username", "email", "password1", "password2")}),)
    fieldsets = (
        (None, {"fields": ("username", "new_password", "email", "is_active", "is_superuser")}),
    )
    readonly_fields = ("new_password",)

    @admin.display(boolean=True)
    def manages_accounts(self, user: User) -> bool:
        return user.is_superuser

    @admin.display(description="Password")
    def new_password(self, user: User) -> str:
        address = reverse("admin:auth_user_password_change", args=[user.pk])
        return format_html('<a href="{}">Set a new password</a>', address)

    def get_form(self, *args: Any, **options: Any) -> Any:
        return super().get_form(*args, labels=LABELS, help_texts=HELP, **options)

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.is_staff = True
        super().save_model(request, obj, form, change)

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        """Logs and ledgers name their authors, so an account is deactivated, never deleted."""
        return False
