"""What an import of comparisons would store, at a glance."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from survey.importers.judgments.overview import Overview, Tally
from survey.importers.judgments.person import Person
from survey.rules.comparisons import ALIKE, CHOSEN, ODD, PLACES, SIDES, Compared

SHOWN_ROWS = 8


def overview_of(people: Sequence[Person], scale: Sequence[str]) -> Overview:
    labels = {str(point): label for point, label in enumerate(scale, start=1)}

    def words(one: Compared) -> str:
        if one.question == ALIKE:
            return labels.get(one.answer, one.answer)
        return f"{one.named} is odd" if one.question == ODD else f"{one.named} is nearer"

    firsts = islice(((own.key, one) for own in people for one in own.comparisons), SHOWN_ROWS)
    rows = [[who, one.anchor or "", one.left, one.right, words(one)] for who, one in firsts]
    counts = Counter((one.question, one.answer) for own in people for one in own.comparisons)
    options = {CHOSEN: SIDES, ALIKE: tuple(labels) or ("no", "yes"), ODD: PLACES}
    tallies = [
        Tally(question, [(labels.get(answer, answer), counts[question, answer]) for answer in own])
        for question, own in options.items()
        if any(counts[question, answer] for answer in own)
    ]
    header = ["Participant", "Anchor", "Left", "Right", "Answer"]
    if [tally.question for tally in tallies] == [ODD]:
        header[1:4] = map(str.capitalize, PLACES)
    return Overview("The first comparisons.", header, rows, tallies)
