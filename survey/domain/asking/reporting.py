"""How a run went, in the sentences that its page and the command share."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Count, Sum

from survey.domain.fieldwork.position import order_effects
from survey.models import ModelRequest, ModelRun
from survey.models.asking import ModelRequestQuerySet
from survey.rules.comparisons import ALIKE, CHOSEN
from survey.rules.position import OrderEffect
from survey.rules.prose import counted, listed

Outcome = ModelRequest.Outcome


@dataclass(frozen=True)
class RunReport:
    run: ModelRun

    @property
    def requests(self) -> ModelRequestQuerySet:
        return ModelRequest.objects.filter(participant__in=self.run.participants.all())

    @cached_property
    def outcomes(self) -> Counter[str]:
        return Counter(dict(self.requests.values_list("outcome").annotate(Count("pk")).order_by()))

    @property
    def tokens(self) -> int | None:
        return self.requests.aggregate(all=Sum("tokens"))["all"]

    @property
    def replied_as(self) -> list[str]:
        named = self.requests.exclude(replied_as="").values_list("replied_as", flat=True)
        return sorted(named.distinct()[:10])

    @cached_property
    def order_effects(self) -> list[tuple[str, OrderEffect]]:
        """Each with its question's words."""
        instrument = self.run.study.protocol.instrument
        texts = {part.key: part.title for part in instrument.case_parts}
        if design := instrument.comparisons:
            texts = {CHOSEN: design.triplet_question, ALIKE: design.pair_question} | texts
        effects = order_effects(self.run.participants.all())
        places = {key: place for place, key in enumerate(texts)}
        keys = sorted((key for _, key in effects), key=lambda key: places.get(key, 0))
        return [(texts.get(key, key), effects[self.run.name, key]) for key in keys]

    @property
    def has_views(self) -> bool:
        """Whether it answered anything other than by position."""
        follows = [effect.follows_position for _, effect in self.order_effects]
        return bool(self.outcomes[Outcome.ANSWERED]) and not (follows and all(follows))

    @property
    def finding(self) -> str:
        return " ".join(filter(None, [self._answers(), self._position()]))

    def _answers(self) -> str:
        answered = self.outcomes[Outcome.ANSWERED]
        replies = self.requests.replies().count()
        if not replies:
            return f"“{self.run}” has not replied."
        if answered == replies:
            return f"“{self.run}” gave {counted(answered, 'valid answer')}, one in every reply."
        return (
            f"“{self.run}” gave {counted(answered, 'valid answer')}, and no valid answer in "
            f"{replies - answered:,} of its {replies:,} replies."
        )

    def _position(self) -> str:
        if not (effects := self.order_effects):
            return ""
        following = [f"“{text}”" for text, effect in effects if effect.follows_position]
        if len(following) == len(effects):
            return "It follows the options’ position and not the case, so it shows no views."
        if following:
            return f"On {listed(following)} it follows position and not the case."
        pairs = sum(effect.pairs for _, effect in effects)
        same = sum(effect.pairs * effect.same_answer for _, effect in effects) / pairs
        return f"With the order reversed, {same:.0%} of its answers stay the same."
