import base64
import io
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse

from survey.admin.access import study_view
from survey.admin.design.editing import Editor, edit
from survey.importers.pictures.encoding import BadPicture, decoded
from survey.models import Role, Study
from survey.rules.instrument import Instrument

LOGO_SIZE = (480, 128)  # twice the largest at which it is shown


class InstitutionForm(Editor):
    name = forms.CharField(
        required=False, max_length=200, help_text="Such as your department and university."
    )
    logo = forms.FileField(
        required=False,
        widget=forms.FileInput({"accept": "image/png,image/jpeg,image/webp"}),
        help_text="A PNG, JPEG or WebP file. It is shown small, on white.",
    )
    remove_logo = forms.BooleanField(label="Remove the logo", required=False)

    def __init__(self, request: HttpRequest, study: Study) -> None:
        institution = study.protocol.instrument.institution
        self.stored_logo = institution.logo if institution else ""
        super().__init__(request, study)
        if not self.stored_logo:
            del self.fields["remove_logo"]

    def current(self) -> dict[str, Any]:
        institution = self.instrument.institution
        return {"name": institution.name if institution else ""}

    def clean_logo(self) -> str:
        if not (file := self.cleaned_data["logo"]):
            return "" if self.data.get("remove_logo") else self.stored_logo
        try:
            image = decoded(file.name, file.read())
        except BadPicture as fault:
            raise forms.ValidationError(f"“{file.name}” {fault}.") from None
        image.thumbnail(LOGO_SIZE)
        image.save(content := io.BytesIO(), "WEBP", quality=92)
        return f"data:image/webp;base64,{base64.b64encode(content.getvalue()).decode()}"

    def clean(self) -> None:
        super().clean()
        if self.cleaned_data.get("logo") and self.cleaned_data.get("name") == "":
            self.add_error("name", "A logo needs the name too, for those who cannot see it.")

    def revised_instrument(self) -> Instrument:
        name, logo = self.cleaned_data["name"], self.cleaned_data["logo"]
        return self.instrument.changed(institution={"name": name, "logo": logo} if name else None)


@study_view(Role.OWNER)
def institution(request: HttpRequest, study: Study) -> HttpResponse:
    return edit(
        request,
        InstitutionForm(request, study),
        title="Institution",
        template="institution.html",
        lead="Its name and logo head the consent page and the last page.",
        institution=study.protocol.instrument.institution,
    )
