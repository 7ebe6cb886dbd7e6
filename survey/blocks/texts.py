"""Pages that are only read."""

from survey.domain.taking_part.blocks import Assignment, Block, register
from survey.domain.taking_part.page import Page
from survey.models import Protocol
from survey.rules.money import to_minor
from survey.rules.slots import Slot
from survey.rules.vignette import render


class ConsentPage(Page):
    template = "pages/consent"

    def text(self) -> str:
        return render_text(self.instrument.consent, self.protocol)


class InstructionsPage(Page):
    template = "pages/instructions"

    def shown_html(self) -> str:
        return self.text()

    def text(self) -> str:
        html = render_text(self.instrument.instructions_for(self.condition), self.protocol)
        if most := to_minor(self.instrument.pay.brier_bonus):
            html += render(
                self.instrument.wording.brier_rule, {"most": self.instrument.money(most)}
            )
        return html


@register
class Consent(Block):
    key, place, pages = "consent", 0, {"consent": ConsentPage}

    def plan(self, assignment: Assignment) -> list[Slot]:
        """Everyone but a preview consents before they are enrolled."""
        return [{"kind": "consent"}] if assignment.is_preview else []


@register
class Instructions(Block):
    key, place, pages = "instructions", 30, {"instructions": InstructionsPage}

    def plan(self, assignment: Assignment) -> list[Slot]:
        instrument = assignment.instrument
        words = instrument.instructions_for(assignment.condition).strip()
        return [{"kind": "instructions"}] if words or instrument.pay.brier_bonus else []


def render_text(text: str, protocol: Protocol) -> str:
    """Consent, instructions or a debrief as HTML. Their placeholders quote the real terms."""
    instrument, pay = protocol.instrument, protocol.instrument.pay
    terms = {
        "cases": protocol.cases_each + min(instrument.repeated_cases, protocol.cases_each),
        "comparisons": instrument.comparisons.pages if instrument.comparisons else 0,
        "minutes": instrument.expected_minutes,
        "base": instrument.money(pay.base_minor),
        "bonus": instrument.money(to_minor(pay.bonus_per_right)),
        "most_bonus": instrument.money(pay.most_bonus(protocol.cases_each)),
        "penalty": instrument.money(to_minor(pay.penalty_per_wrong)),
    }
    return render(text, terms)
