"""What a `comparisons` job found, in sentences."""

from collections.abc import Iterator

from analysis.dashboards.estimates import Estimates
from analysis.dashboards.phrases import column_titles, quoted
from analysis.jobs.results import Result, Row
from analysis.kinds.shared.examples import embedding_method, only_embedded
from analysis.kinds.shared.learned import leading_columns
from analysis.learners import PRETRAINED
from survey.rules.prose import counted, listed

FOLDS = 5
# The cases too are dealt into folds, more than once, since few questions lie within one.
CASE_FOLDS, DEALS = 4, 2
LEARNERS = {
    "metric": "The learned metric",
    "embedding": "The free embedding",
    "euclidean": "Euclidean distance",
    "ratings": "The ratings’ metric",
    PRETRAINED: "The pretrained embedding",
}
# What doubling the answers must add to accuracy to be worth it.
WORTHWHILE = 0.01
# An embedding learns nothing at first, and then a lot. Until it mends this share of the errors of
# guessing, a flat curve says nothing of what is to come.
STARTED = 0.2
UNRELIABLE = 0.5


def finding(result: Result) -> str:
    if reason := result.facts["nothing_learned"]:
        return f"No metric could be learned. {reason}"
    return " ".join(filter(None, [_what_matters(result), _accuracy(result)]))


def against_rivals(result: Result) -> str:
    """How the metric fares beside each other one, on the same answers."""
    verdicts = {-1: "is less accurate than", 0: "is not clearly different from", 1: "beats"}
    gaps = _gaps(result)
    return " ".join(
        f"{'It' if place else LEARNERS['metric']} {verdicts[gaps.direction(row)]} "
        f"{LEARNERS[row['baseline']].replace('The', 'the')}: "
        f"{_points(row['difference'], row['low'], row['high'])}."
        for place, row in enumerate(gaps.rows)
    )


def _gaps(result: Result) -> Estimates:
    rows = [row for row in result.tables["differences"] if row["learner"] == "metric"]
    return Estimates(rows, "difference")


def last_doubling(result: Result) -> str:
    *_, half, whole = result.tables["learning_curve"]
    return (
        f"{_outlook(result)} Going from {half['answers']:,} answers to {whole['answers']:,} "
        f"changed accuracy by {_points(whole['gain'], whole['gain_low'], whole['gain_high'])}."
    )


def about_participants(result: Result) -> str:
    rows, sentences = result.tables["participants"], []
    if repeats := sum(row["repeats"] for row in rows):
        same = sum(row["repeats"] * (row["consistency"] or 0) for row in rows) / repeats
        sentences.append(
            f"Over {counted(repeats, 'repeat')}, their consistency with themselves is {same:.0%}."
        )
    if rated := [row["reliability"] for row in rows if row["reliability"] is not None]:
        few = sum(reliability < UNRELIABLE for reliability in rated)
        sentences.append(
            "Reliability is the share of a person’s answers that follow the panel’s view, and "
            f"decides how much they count. It is under a half for {few:,} of {len(rated):,}. A "
            "careful person with views of their own scores low too, so it is no ground for "
            "withholding pay."
        )
    return " ".join(sentences)


def cautions(result: Result) -> Iterator[str]:
    facts = result.facts
    if facts["nothing_learned"]:
        return
    gaps = _gaps(result)
    for row in gaps.rows:
        if row["baseline"] == "embedding" and gaps.direction(row) < 0:
            yield (
                "The free embedding, which reads no columns, beats the metric. People "
                "may be attending to something that the chosen columns miss."
            )
    if facts["participants"] == 1:
        yield "There is one participant, so nothing here shows how much people differ."
    if unseen := facts.get("unseen_columns"):
        titles = column_titles(result)
        yield (
            f"Participants were not shown {quoted(titles[name] for name in unseen)}. Any weight "
            "given there comes from chance, or from correlation with what they did see."
        )


def method(result: Result) -> Iterator[str]:
    facts = result.facts
    nouns = {"triplets": "triplet", "pairs": "pair", "odd_ones": "odd-one-out question"}
    kinds = [counted(facts[kind], noun) for kind, noun in nouns.items() if facts.get(kind)]
    sentences = [
        f"{counted(facts['participants'], 'participant')} answered {listed(kinds)} about "
        f"{counted(facts['cases'], 'case')}. An answer is modelled as logistic in the cases’ "
        "distances."
    ]
    if facts.get("odd_ones"):
        sentences.append("An odd one out is one choice of the nearest among three pairs.")
    sentences.append(
        "The free embedding places each case by its answers, so it cannot place new ones."
    )
    if facts["learner"] == "metric":
        sentences.append(
            "The metric weighs the cases’ columns, so it can. A column that shows no more "
            "than noise gets no weight."
        )
    if len(kinds) > 1:
        sentences.append(
            "Each kind of question is fitted apart, and they are blended by their numbers."
        )
    yield (
        f"{' '.join(sentences)} What is learned from people carries their biases: it shows what "
        "they treat as alike, not what is just."
    )
    yield from embedding_method(
        result,
        "The metric is learned on their leading principal components, and is pulled toward the "
        "embedding’s own distances.",
    )
    sentences = [
        f"The questions are cut into {FOLDS} parts, and each is predicted from the rest. Every "
        "answer about the same cases falls in one part, and each question counts once. Intervals "
        "are 95%, and treat both the participants and the questions as samples."
    ]
    if facts["learner"] == "metric":
        sentences.append(
            f"For unseen cases, the cases are cut into {CASE_FOLDS} parts, {DEALS} times over. A "
            "fit sees no question with a case from one part, and is tested on those with no other."
        )
    if facts["adaptive"]:
        sentences.append(
            f"The {facts['adaptive']:,} answers to adaptively chosen triplets are learned from but "
            "never tested, because those are harder than most."
        )
    if facts["imported"]:
        sentences.append("Imported questions are taken to have been drawn at random.")
    yield " ".join(sentences)


def main_accuracy(result: Result) -> Row | None:
    rows = result.tables["accuracy"]
    return next((row for row in rows if row["learner"] == result.facts["learner"]), None)


def on_unseen_cases(result: Result) -> str:
    main = main_accuracy(result)
    if main is None or result.facts["learner"] != "metric":
        return ""
    if main["unseen"] is None:
        return "Too few questions lie among held-out cases alone to test it on unseen ones."
    return (
        f"On cases that it never saw, the metric predicts {main['unseen']:.0%} of answers, having "
        "learned from fewer."
    )


def _what_matters(result: Result) -> str:
    if result.tables["importance"] and (only := only_embedded(result)):
        return f"Which cases participants call alike can be predicted from “{only}”."
    if leaders := leading_columns(result):
        return f"In judging who is alike, participants give most weight to {leaders}."
    return ""


def _accuracy(result: Result) -> str:
    if (main := main_accuracy(result)) is None:
        return "Too few questions were drawn at random to test what was learned."
    facts, scores = result.facts, {row["learner"]: row for row in result.tables["accuracy"]}
    predicts = f"predicts {main['accuracy']:.0%} of held-out answers, against"
    if PRETRAINED in scores:
        key, answers = "unseen", "answers about cases that it never saw"
        if main[key] is None:
            key, answers = "accuracy", "held-out answers"
        return (
            f"{LEARNERS['metric']} predicts {main[key]:.0%} of {answers}, against "
            f"{scores[PRETRAINED][key]:.0%} for the pretrained embedding."
        )
    if "euclidean" in scores:
        rival = f"{scores['euclidean']['accuracy']:.0%} if all columns count equally"
        return f"{LEARNERS['metric']} {predicts} {rival}."
    subject = "A map made from the answers alone"
    if (main["low"] or 0) <= facts["guessing"]:
        return f"{subject} predicts them no better than guessing, so it shows nothing yet."
    return f"{subject} {predicts} {facts['guessing']:.0%} by guessing. {_outlook(result)}".strip()


def about_the_ceiling(result: Result) -> str:
    if not (ceiling := result.facts["ceiling"]):
        return "There is no ceiling, for want of questions that were answered more than once."
    whose = "agreement with themselves" if ceiling["from_repeats"] else "agreement"
    return f"People’s {whose} allows about {ceiling['ceiling']:.0%}."


def _outlook(result: Result) -> str:
    if not (curve := result.tables["learning_curve"]) or (last := curve[-1])["gain_low"] is None:
        return ""
    guessing = result.facts["guessing"]
    has_started = last["accuracy"] - guessing > STARTED * (1 - guessing)
    if result.facts["learner"] == "embedding" and not has_started and last["gain_low"] < WORTHWHILE:
        return "Too little has been learned to tell how much more answers would help."
    if last["gain_high"] < WORTHWHILE:
        return "More answers would add little."
    if last["gain_low"] > 0:
        is_slight = last["gain"] < WORTHWHILE
        return "More answers would help a little." if is_slight else "More answers would help."
    return (
        "It is not clear that more answers would help: doubling them is unlikely to add over "
        f"{100 * last['gain_high']:.1f} points."
    )


def _points(estimate: float, low: float | None, high: float | None) -> str:
    def points(share: float) -> str:
        return f"{100 * share:+z.1f}".replace("-", "−")

    if low is None or high is None:
        return f"{points(estimate)} points"
    return f"{points(estimate)} points (95% interval {points(low)} to {points(high)})"
