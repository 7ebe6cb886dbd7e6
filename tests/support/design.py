"""Using the Design tab's forms as a browser would."""

from html.parser import HTMLParser

from django.contrib.messages import get_messages
from django.urls import reverse

from survey.domain.design.revisions import revise_study
from survey.domain.design.studies import definition_of
from survey.models import Study


class _Fields(HTMLParser):
    """The values that a browser would post from a page's fields, left as they are."""

    def __init__(self):
        super().__init__()
        self.values, self.textarea, self.select = {}, None, None

    def handle_starttag(self, tag, attributes):
        field = dict(attributes)
        name = None if "disabled" in field else field.get("name")
        if tag == "input" and name and field["type"] != "file":
            if field["type"] == "checkbox" and "checked" in field and "value" in field:
                self.values.setdefault(name, []).append(field["value"])
            elif field["type"] not in ("radio", "checkbox") or "checked" in field:
                self.values[name] = field.get("value", "on" if "checked" in field else "")
        elif tag == "textarea":
            self.textarea, self.values[name] = name, ""
        elif tag == "select":
            self.select = name
        elif tag == "option" and ("selected" in field or self.select not in self.values):
            self.values[self.select] = field["value"]

    def handle_data(self, data):
        if self.textarea:
            self.values[self.textarea] = data.removeprefix("\n").replace("\n", "\r\n")

    def handle_endtag(self, tag):
        self.textarea = None


def address(name, study, *arguments):
    if name == "design-comparisons":
        return address("design-block", study, "comparisons")
    return reverse(f"admin:{name}", args=[study.slug, *arguments])


def fields_in(response):
    fields = _Fields()
    fields.feed(response.text)
    return {name: value for name, value in fields.values.items() if name}


def submit(client, url, changes=None):
    """Open a form, change some of its fields, and post it. None unticks a box."""
    values = {**fields_in(client.get(url)), **(changes or {})}
    return client.post(url, {k: v for k, v in values.items() if v is not None})


def told(response):
    return [str(message) for message in get_messages(response.wsgi_request)]


def stored(study):
    return Study.objects.get(pk=study.pk)


def instrument_of(study):
    return stored(study).protocol.instrument


def revise(study, user, **changes):
    """Change parts of the study's instrument."""
    study = stored(study)
    protocol = study.protocol.instrument.changed(**changes)
    revise_study(
        study=study, user=user, definition=definition_of(study).changed(instrument=protocol)
    )
    return study
