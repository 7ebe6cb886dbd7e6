"""Studies of the advice and conjoint templates, answered by rules that a test chooses."""

from random import Random

from survey.domain.design.profiles import profile_set_for, store_profiles
from survey.domain.design.studies import create_study, template_definition
from survey.domain.taking_part.respondents import Respondent, add_respondents
from survey.rules.columns import as_text
from survey.rules.factorial import profile_key
from survey.rules.records import CaseAnswers
from survey.rules.shown import ADVICE, level_name


def template_study(template, owner, case_set=None, slug="planted", **changes):
    """`changes` replace parts of the instrument. Without a case set, it draws its profiles."""
    definition = template_definition(template)
    instrument = definition.instrument.changed(**{"attention_checks": (), **changes})
    case_set = case_set or profile_set_for(instrument.factorial, slug=slug, owner=owner)
    definition = definition.changed(instrument=instrument, screening={"exclude_flags": []})
    return create_study(slug=slug, definition=definition, case_set=case_set, owner=owner)


def add_people(study, rule, people, each):
    """`rule(seen, random)` gives the answers about a case, of which only those asked are kept.

    `seen` has the case as shown, the `person`, their `arm`, the `turn` and the `advice`. For a
    pair, `seen["other"]` is the other profile.
    """
    instrument, random, respondents = study.protocol.instrument, Random(0), []
    cases = dict(study.case_set.cases.order_by("key").values_list("key", "values"))
    pool, profiles = list(cases), {}
    for person in range(people):
        arm, judgments = instrument.arms[person % len(instrument.arms)], []
        asked = [question.key for stage in instrument.stages_for(arm) for question in stage]
        keys = [None] * each if instrument.draws_profiles else random.sample(pool, each)
        for turn, key in enumerate(keys, 1):
            drawn = [
                instrument.factorial.draw(random) if instrument.factorial else {}
                for _ in range(instrument.cases_per_page)
            ]
            for levels, other in zip(drawn, reversed(drawn), strict=True):
                case = key or profile_key(levels)
                shown = {level_name(name): level for name, level in levels.items()}
                seen = {**cases.get(key, {}), **levels, "person": person, "arm": arm, "turn": turn}
                if advice := instrument.advice_for(arm):
                    score = advice.score(case, cases.get(key), study.case_set.columns)
                    shown[ADVICE] = advice.number(score)
                given = rule({**seen, "advice": shown.get(ADVICE), "other": other}, random)
                answers = {name: as_text(given[name]) for name in asked if name in given}
                showing = 1 + sum(one.case == case for one in judgments)
                task = turn if instrument.has_tasks else None
                judgments.append(CaseAnswers(case, answers, showing, turn, task=task, shown=shown))
                profiles[case] = levels
        respondents.append(Respondent(str(person), judgments, condition=arm))
    if instrument.draws_profiles:
        store_profiles(study.case_set, profiles)
    add_respondents(study=study, respondents=respondents)
    return study


def keyed(rows, *keys):
    return {row[keys[0]] if len(keys) == 1 else tuple(row[k] for k in keys): row for row in rows}


def holds(row, truth, column=""):
    """Whether the row's interval, or a column's, holds the truth when made half as wide again."""
    low, high = (row[f"{column}_{end}" if column else end] for end in ("low", "high"))
    return abs((low + high) / 2 - truth) < 0.75 * (high - low)
