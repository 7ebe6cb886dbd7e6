"""Which questions are shown: on which page, and only after which answers."""

from collections.abc import Iterable, Mapping, Sequence

from survey.rules.questions import Question

Triggers = tuple[tuple[str, str], ...]  # parts' keys and values, any of which calls for a question


def triggers_of(question: Question, among: Iterable[Question]) -> Triggers:
    """Empty unless every answer that its `show_if` names is an option of one of these."""
    if (rule := question.show_if) is None:
        return ()
    for other in (one for asked in among for one in (asked, *asked.parts)):
        marks = [other.mark_of(answer) for answer in rule.answers if other.key == rule.question]
        if marks and all(marks):
            return tuple(filter(None, marks))
    return ()


def is_met(triggers: Triggers, answers: Mapping[str, object]) -> bool:
    return any(answers.get(key) == value for key, value in triggers)


def pages_of(questions: Sequence[Question]) -> list[tuple[Question, ...]]:
    pages: list[list[Question]] = []
    for question in questions:
        if question.new_page or not pages:
            pages.append([])
        pages[-1].append(question)
    return [tuple(page) for page in pages]


def check_conditions(
    of_cases: Sequence[Question], once: Sequence[Question], comprehension: Sequence[Question]
) -> None:
    """Raise ValueError for a `show_if` or a `new_page` that could not be followed."""
    for question in (*of_cases, *comprehension):
        if question.new_page:
            raise ValueError(f"“{question.text}” cannot start a page, since it is not asked once")
    for question in (*comprehension, *(one for one in of_cases if one.role == "decision")):
        if question.show_if:
            raise ValueError(f"“{question.text}” must be shown to everyone")
    in_turn = sorted(of_cases, key=lambda question: question.after_advice)
    for questions, alike in ((in_turn, "about the same case"), (once, "that is asked once")):
        for place, question in enumerate(questions):
            if (rule := question.show_if) and not triggers_of(question, questions[:place]):
                raise ValueError(
                    f"“{question.text}” is shown only after the answers {', '.join(rule.answers)} "
                    f"to “{rule.question}”, which must be options of an earlier question {alike}"
                )
