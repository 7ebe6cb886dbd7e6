"""A recruiter from outside the source: a university's pool, whose students earn credit."""

from urllib.parse import quote

from pydantic import Field

from survey.rules.checklist import Item
from survey.rules.recruiters import Recruiter, WayBack
from survey.rules.schema import Key, Line
from survey.rules.sections import Section


class Campus(Recruiter):
    name = "campus"
    label = "Campus Pool"

    class Settings(Section):
        id_parameter: Key = "student"
        credit_url: Line = Field("", title="Address that grants credit")

    @property
    def id_parameters(self):
        return (self.settings.id_parameter,)

    def can_resume(self, recruit):
        return len(recruit.recruiter_id) > 8

    def link(self, study, address):
        return f"{address}?{self.settings.id_parameter}=%NUMBER%"

    def way_back(self, *, code, recruit, has_finished):
        if not (recruit and has_finished):
            return WayBack()
        return WayBack(url=self.settings.credit_url.replace("{id}", quote(recruit.recruiter_id)))

    def check(self, design):
        if "{id}" not in self.settings.credit_url:
            yield Item("fault", "pay", "The address that grants credit must hold {id}.")
