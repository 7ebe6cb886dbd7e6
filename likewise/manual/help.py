"""The section of the manual that explains each of the researchers' pages."""

import re

from django import template
from django.template.context import Context

from likewise.manual.pages import address_of

register = template.Library()

# By route. One that is not listed takes the longest listed start of its name: `design` serves
# for `design-state`.
SECTIONS = {
    "index": "tutorial.md",
    "study": "fieldwork.md#overview",
    "simulated": "fieldwork.md#overview",
    "study-new": "designing.md#start",
    "design": "designing.md",
    "design-advice": "advice.md#advice",
    "design-attributes": "factorial.md",
    "design-cases": "designing.md#cases",
    "design-checks": "designing.md#questions",
    "design-condition": "designing.md#conditions",
    "design-conditions": "designing.md#conditions",
    "design-delete": "designing.md#open-pause-and-close",
    "design-wordings": "factorial.md#several-wordings-of-a-level",
    "design-forbidden": "factorial.md#weights-and-forbidden-combinations",
    "design-institution": "designing.md#your-institution",
    "design-pay": "designing.md#recruitment-and-pay",
    "design-phrasing": "vignettes.md#numbers",
    "design-practice": "advice.md#practice-and-comprehension",
    "design-question": "designing.md#questions",
    "design-questions": "designing.md#questions",
    "design-texts": "designing.md#texts-and-the-vignette",
    "design-upload": "definition-file.md",
    "design-version": "designing.md#versions",
    "design-vignette": "vignettes.md",
    "design-wording": "designing.md#texts-and-the-vignette",
    "team": "designing.md#roles",
    "monitor": "fieldwork.md#monitor",
    "participant": "fieldwork.md#participants",
    "participants": "fieldwork.md#participants",
    "participant-erase": "fieldwork.md#withdrawal-and-erasure",
    "screening": "fieldwork.md#screening",
    "erase-ids": "fieldwork.md#erasing-all-recruiter-ids",
    "pay": "paying.md",
    "participant-pay": "paying.md#adjustments",
    "batch": "paying.md#paying-a-batch",
    "doubts": "paying.md#who-may-have-been-paid",
    "batch-send": "prolific.md#paying",
    "reconcile": "paying.md#reconciling-with-prolific",
    "prolific": "prolific.md",
    "prolific-publish": "prolific.md#the-draft",
    "prolific-submission": "prolific.md#returns-and-rejections",
    "case-set": "importing.md#cases",
    "case-set-vectors": "embeddings.md#your-own-vectors",
    "case-sets": "importing.md#cases",
    "import": "importing.md#judgments",
    "import-comparisons": "importing.md#comparisons",
    "import-demographics": "importing.md#demographics",
    "import-undo": "importing.md#undoing-an-import",
    "data": "exporting.md",
    "export": "exporting.md",
    "models": "language-models.md",
    "model": "language-models.md#what-came-back",
    "model-ask": "language-models.md#options",
    "model-servers": "language-models.md#servers",
    "job": "analyses/README.md",
    "jobs": "analyses/README.md",
    "report": "sharing.md#the-study-report",
    "package": "sharing.md#the-replication-package",
    "package-import": "sharing.md#importing-and-rerunning",
    "errand": "glossary.md#worker",
    "token": "api.md#tokens",
    "tokens": "api.md#tokens",
    "accounts_user": "glossary.md#researcher",
    "auth_user": "glossary.md#researcher",
    "password_change": "glossary.md#researcher",
}
# The editors of blocks share one route. Any other has the page on designing.
BLOCKS = {"comparisons": "comparisons.md"}
# Every other analysis has the page analyses/KIND.md.
ANALYSES = {"story": "analyses/frontier.md#all-in-one-go"}


def section_for(route: str, kind: str = "") -> str:
    """The address that explains this route, or this kind of analysis. Empty if there is none."""
    if kind:
        return address_of("docs/" + ANALYSES.get(kind, f"analyses/{kind}.md"))
    while route and route not in SECTIONS:
        route = re.sub(r"[-_]*[^-_]*$", "", route)
    return route and address_of(f"docs/{SECTIONS[route]}")


@register.simple_tag(takes_context=True)
def help_address(context: Context) -> str:
    match = getattr(context.get("request"), "resolver_match", None)
    if not match or match.namespace != "admin":
        return ""
    job, route = context.get("job"), match.url_name or ""
    if route == "design-block" and match.kwargs["key"] in BLOCKS:
        return address_of(f"docs/{BLOCKS[match.kwargs['key']]}")
    return section_for(route, job.kind if job else match.kwargs.get("kind", ""))
