"""What a randomised design allows, and whether what was drawn matches it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from analysis.jobs.results import Row
from analysis.kinds.shared.contrasts import Contrast
from analysis.statistics.multiplicity import RARE_ALARMS
from survey.rules.factorial import Factorial

# It rules out whatever has one of its levels in each attribute that it names.
Rule = Mapping[str, Sequence[str]]


def scopes(
    cases: pd.DataFrame, rules: Sequence[Rule], contrasts: Sequence[Contrast]
) -> Iterator[tuple[np.ndarray, list[Rule], list[Contrast]]]:
    """Masks of the cases that could have either level of a contrast, what that leaves out, and
    the contrasts that share them.

    Among those cases the other attributes are distributed alike at both levels, so a plain
    regression gives the average marginal component effect whatever the interactions.
    """
    sharing = defaultdict(list)
    for contrast in contrasts:
        name, ends = contrast.column, {contrast.level, contrast.reference}
        barring = (rule for rule in rules if not ends.isdisjoint(rule.get(name, ())))
        left_out = (tuple((n, tuple(rule[n])) for n in rule if n != name) for rule in barring)
        sharing[tuple(dict.fromkeys(left_out))].append(contrast)
    for key, own in sharing.items():
        barred = [dict(rule) for rule in key]
        allowed = np.ones(len(cases), dtype=bool)
        for rule in barred:
            allowed &= ~cases[list(rule)].isin(rule).all(axis="columns").to_numpy()
        yield allowed, list(barred), own


def describe(rule: Rule, titles: Mapping[str, str]) -> str:
    return " and ".join(f"“{titles[name]}” is {' or '.join(rule[name])}" for name in rule)


def never_shown(shown: pd.DataFrame) -> Iterator[Rule]:
    """Levels of two attributes that never met, though chance would have brought them together."""
    tables = [pd.crosstab(shown[one], shown[other]) for one, other in combinations(shown, 2)]
    # A cell that expects n judgments is empty by luck with a chance of about exp(−n).
    enough = np.log(max(sum(table.size for table in tables), 1) / RARE_ALARMS)
    for table in tables:
        if table.empty:
            continue
        is_barred = (table == 0) & (stats.contingency.expected_freq(table) > enough)
        sharing = defaultdict(list)
        for level, row in is_barred[is_barred.any(axis="columns")].iterrows():
            sharing[tuple(row.index[row])].append(str(level))
        for others, levels in sharing.items():
            yield {str(table.index.name): levels, str(table.columns.name): others}


def balance(factorial: Factorial, shown: pd.DataFrame) -> Iterator[Row]:
    """Each level's share of the judgments beside the design's, and a test of the gap."""
    for name in factorial.by_name:
        shares = pd.Series(factorial.shares(name))
        counts = shown[name].value_counts().reindex(shares.index, fill_value=0)
        if not (total := int(counts.sum())):
            continue
        # Exact, and so right for a rare level too, where a chi-squared test is not.
        tails = stats.binom.cdf(counts, total, shares), stats.binom.sf(counts - 1, total, shares)
        tested = sum(len(attribute.levels) for attribute in factorial.attributes)
        for level, p in zip(shares.index, np.minimum(2 * np.minimum(*tails), 1), strict=True):
            yield {
                **{"column": name, "level": level, "judgments": counts[level]},
                **{"share": counts[level] / total, "expected": shares[level], "p": p},
                "unbalanced": p < RARE_ALARMS / tested,
            }
