"""The files of an import, and the study that they go into."""

from typing import Any

from django import forms
from django.core.files import File
from django.utils.text import slugify

from survey.admin.access import refusals_on
from survey.admin.imports.fields import (
    TableField,
    TablesField,
    tables_in,
)
from survey.domain.design.starting import case_set_named, case_set_names
from survey.domain.imports.destination import Destination, check_new_slug
from survey.domain.imports.reviewing import OWN_DESIGN
from survey.domain.imports.sizes import are_many_answers, is_large_file
from survey.models import Researcher, Study
from survey.rules.definition import read_template, template_names
from survey.rules.refusal import Refusal

IN_THE_FILE = "*"  # which no case set can be named


class AnswerFilesForm(forms.Form):
    def files_by_part(self) -> list[tuple[str, File]]:
        raise NotImplementedError

    def is_large(self, study: Study | None) -> bool:
        files = [file for _, file in self.files_by_part()]
        case_set = study.case_set if study else self.cleaned_data["cases"]
        return is_large_file(*files) or are_many_answers(tables_in(self), study, case_set)


class JudgmentFilesForm(AnswerFilesForm):
    judgments = TablesField(
        help_text=(
            "A survey tool’s export, a row for each judgment or each respondent, or a "
            "case-by-respondent matrix for each question. CSV, TSV, xlsx, JSON, SPSS or Stata, "
            "zipped or not. You can choose several files."
        ),
    )
    participants = TableField(
        label="Participants (optional)",
        required=False,
        help_text="Shaped like the participants export: status, total time and failed checks.",
    )
    loop_map = TableField(
        label="Loop map (optional)",
        required=False,
        help_text="Where headers give cases other codes: a table with the columns loop and case.",
    )

    def files_by_part(self) -> list[tuple[str, File]]:
        extras = ((part, self.cleaned_data[part]) for part in ("participants", "loop_map"))
        judgments = [("judgments", file) for file in self.cleaned_data["judgments"]]
        return judgments + [(part, file) for part, file in extras if file]


class NamesCases(forms.Form):
    without_cases: str

    cases = forms.ChoiceField(
        label="Case set", help_text="The cases that your file’s ids refer to, unless it has them."
    )
    field_order = ["title", "slug", "cases", "template"]

    def __init__(self, *args: Any, user: Researcher, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.user = user
        choices = {"": "Choose one", IN_THE_FILE: self.without_cases}
        choices |= {name: name for name in case_set_names(user)}
        self.fields["cases"].choices = choices  # type: ignore[attr-defined]

    def clean(self) -> None:
        cleaned = self.cleaned_data
        if cleaned.get("cases") == IN_THE_FILE:
            cleaned["cases"] = None
        elif "cases" in cleaned:
            with refusals_on(self, "cases"):
                cleaned["cases"] = case_set_named(name=cleaned["cases"], user=self.user)

    def about_study(self) -> dict[str, Any]:
        """What an upload keeps for `destination_of`."""
        about = {name: self.cleaned_data.get(name, "") for name in ("slug", "title", "template")}
        return about | {"cases": (cases := self.cleaned_data["cases"]) and cases.pk}


class NamesStudy(NamesCases):
    """The fields of the study that an import makes."""

    title = forms.CharField(max_length=200)
    slug = forms.SlugField(
        label="Short name",
        max_length=60,
        required=False,
        help_text="For addresses and commands. Left empty, it is made from the title.",
    )

    def clean(self) -> None:
        super().clean()
        cleaned = self.cleaned_data
        if "title" in cleaned and "slug" in cleaned:
            cleaned["slug"] = cleaned["slug"] or slugify(cleaned["title"])[:60]
            with refusals_on(self, "slug"):
                if not cleaned["slug"]:
                    raise Refusal("Give a short name in Latin letters, since the title has none.")
                check_new_slug(cleaned["slug"])


def _sources_of_questions() -> dict[str, str]:
    templates = {name: read_template(name) for name in template_names()}
    return {"": "From my file"} | {
        name: f"From the template “{template.title}”"
        for name, template in templates.items()
        if template.instrument.questions
    }


class DesignForm(NamesCases, JudgmentFilesForm):
    without_cases = "None: the file has the cases’ columns too"

    template = forms.ChoiceField(
        label="Questions",
        choices=_sources_of_questions,
        required=False,
        help_text="A template also brings its terms of pay, and its rules on whom to exclude.",
    )


class NewStudyForm(NamesStudy, DesignForm):
    pass


class RedesignForm(DesignForm):
    """For a study whose only import was undone."""

    def __init__(self, *args: Any, destination: Destination, **kwargs: Any) -> None:
        cases = destination.case_set.name if destination.case_set else IN_THE_FILE
        super().__init__(*args, initial={"cases": cases}, **kwargs)
        choices = {**_sources_of_questions(), OWN_DESIGN: "The study’s own, keeping its design"}
        self.fields["template"].choices = choices  # type: ignore[attr-defined]
