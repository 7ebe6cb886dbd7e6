"""What an audit found, in sentences."""

from collections import defaultdict
from collections.abc import Iterator
from math import ceil, hypot

from analysis.dashboards.estimates import Estimates
from analysis.dashboards.marks import shortened
from analysis.dashboards.phrases import column_titles
from analysis.jobs.results import Result, Row
from analysis.kinds.audit import moves
from analysis.kinds.shared.examples import partly_captured
from analysis.kinds.shared.metric_choice import protected_counted
from survey.rules.prose import counted, listed

SIDES = ("group", "reference")
ERRORS = {
    "false_positive_rate": "Its false positive rate is",
    "false_negative_rate": "Its false negative rate is",
}
NEARLY_CONSTANT = 0.9
SUSPICIOUS_AUC = 0.995
MOST_FIGURES = 3  # in the sentence about gaps. With more gaps, the table has their sizes
MOST_SCORERS = 2  # whose gaps leave room in the finding for their consistency


def finding(result: Result) -> str:
    if moved := moves.finding(result):
        return f"{moved} {gaps_clause(result)}."
    if len(result.facts["labels"]) > MOST_SCORERS and result.tables["matched_gaps"]:
        return f"{gaps_clause(result)}."
    return f"{gaps_clause(result)}. {consistency_finding(result)}"


def gaps_of(result: Result) -> Estimates:
    def name(row: Row) -> str:
        scorer = f"{shortened(labels[row['scorer']], 28)}: " if len(labels) > 1 else ""
        return f"{scorer}{row['group']} against {row['reference']} ({title(result, row['column'])})"

    labels = result.facts["labels"]
    return Estimates(result.tables["matched_gaps"], "gap", name, points)


def points(gap: float) -> str:
    return f"{100 * gap:+z.1f}".replace("-", "−")


def gaps_clause(result: Result) -> str:
    """Every clear gap of every scorer, and how large a gap the others may still have."""
    gaps, labels = gaps_of(result), _names(result)
    if not gaps.rows:
        return f"Like cases could not be compared across groups: {_why_unmatched(result)}"
    alike: dict[str, list[str]] = defaultdict(list)
    for scorer, label in labels.items():
        if own := [row for row in gaps.clear if row["scorer"] == scorer]:
            alike[_differences(result, own, len(gaps.clear) <= MOST_FIGURES)].append(label)
    clauses = [
        f"{listed(names)} {'treats' if len(names) == 1 else 'treat'} like cases differently {how}"
        for how, names in alike.items()
    ]
    named = {row["scorer"] for row in gaps.clear}
    if rest := [row for row in gaps.rows if row["scorer"] not in named]:
        names = list(dict.fromkeys(labels[row["scorer"]] for row in rest))
        *others, last = dict.fromkeys(title(result, row["column"]) for row in rest)
        columns = f"{', '.join(others)} or {last}" if others else last
        most = ceil(100 * max(max(-row["low"], row["high"]) for row in rest))
        clauses.append(
            f"{listed(names)} {'shows' if len(names) == 1 else 'show'} no clear gap between like "
            f"cases by {columns}, though one of {counted(most, 'percentile point')} cannot be "
            "ruled out"
        )
    return "; ".join(clauses)


def consistency_finding(result: Result) -> str:
    labels = _names(result)
    rows = [row for row in result.tables["consistency"] if row["metric"] == "learned"]
    if not (rows := [row for row in rows if row["beyond_chance"] is not None]):
        return "Every score here is constant, so its consistency is undefined."
    figures = Estimates(rows, "beyond_chance", format="z.2f")
    ordered = sorted(rows, key=lambda row: row["beyond_chance"])
    least, most = (
        f"{figures.show(row['beyond_chance'])} for {labels[row['scorer']]}"
        for row in (ordered[0], ordered[-1])
    )
    if len(rows) > 1:
        said = f"Consistency beyond chance runs from {least} to {most}"
    elif len(labels) == 1 and result.tables["matched_gaps"]:
        said = f"Its consistency beyond chance is {figures.show(rows[0]['beyond_chance'])}"
    else:
        said = f"Consistency beyond chance is {most}"
    return f"{said}, where 0 is random and 1 is perfect."


def pairs_finding(result: Result) -> str:
    rows, labels = result.tables["called_alike"], result.facts["labels"]
    shares = listed(f"{labels[row['scorer']]} treats {row['share']:.0%}" for row in rows)
    unlike = [f"{row['unlike_share']:.0%}" for row in rows if row["unlike_share"] is not None]
    against = (
        f", against {listed(unlike)} of those called unlike" if len(unlike) == len(rows) else ""
    )
    return f"Of the pairs that people called alike, {shares} differently{against}."


def cautions(result: Result) -> Iterator[str]:
    labels = result.facts["labels"]
    yield from _uneven_errors(result)
    yield from protected_counted(protected_in_use(result))
    yield from partly_captured(result.facts)
    yield from result.facts["cautions"]
    yield from moves.cautions(result)
    if undescribed := result.facts["undescribed"]:
        yield (
            f"Gaps and consistency leave out {counted(undescribed, 'case')} with no value in a "
            "column that the metric reads, since nothing says which cases those are like."
        )
    for scorer, share in result.facts["commonest_share"].items():
        if share >= NEARLY_CONSTANT:
            yield (
                f"{labels[scorer]} gives one value to {share:.0%} of the cases. Ties make its "
                "plain consistency high and its matched gaps small, whatever it does with the "
                "rest, so read its consistency beyond chance and whom it flags."
            )
    for row in result.tables["accuracy"]:
        if (row["auc"] or 0) >= SUSPICIOUS_AUC:
            yield (
                f"{labels[row['scorer']]} predicts the outcome almost perfectly. Check that it is "
                "not the outcome itself, and was not trained on these cases."
            )
        if row["auc_high"] is not None and row["auc_high"] < 0.5:
            yield (
                f"{labels[row['scorer']]} is lower where the event happened. Its accuracy and "
                "error rates take a high score to predict the event, so check which way it runs."
            )
    matched = {row["column"] for row in result.tables["matched_gaps"]}
    if matched and (rest := [n for n in result.facts["protected"] if n not in matched]):
        names = listed(title(result, name) for name in rest)
        yield f"There is no matched gap for {names}, for want of two groups with enough cases."


def protected_in_use(result: Result) -> list[str]:
    return [row["label"] for row in result.tables["leaning"] if row["used"] and row["protected"]]


def title(result: Result, column: str) -> str:
    return column_titles(result)[column]


def _names(result: Result) -> dict[str, str]:
    """Several scorers get quotes, since a name may hold a comma or an "and"."""
    labels = result.facts["labels"]
    return labels if len(labels) == 1 else {key: f"“{label}”" for key, label in labels.items()}


def _differences(result: Result, rows: list[Row], with_sizes: bool) -> str:
    """Such as "by Race (Black 5 percentile points above White) and by Sex (F 3 below M)"."""
    by_column: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        words = [row["group"]]
        if with_sizes:
            size = round(100 * abs(row["gap"]))
            words.append(str(size) if by_column else counted(size, "percentile point"))
        words += ["above" if row["gap"] > 0 else "below", row["reference"]]
        by_column[title(result, row["column"])].append(" ".join(words))
    return listed(f"by {column} ({', '.join(gaps)})" for column, gaps in by_column.items())


def _uneven_errors(result: Result) -> Iterator[str]:
    """A score with no gap between like cases can still put its errors on one group."""
    labels, contrasts = result.facts["labels"], []
    rows = {(r["scorer"], r["column"], r["group"]): r for r in result.tables["error_rates"]}
    for gap in result.tables["matched_gaps"]:
        pair = [rows.get((gap["scorer"], gap["column"], gap[side])) for side in SIDES]
        for rate in ERRORS:
            known = [row for row in pair if row and row[rate] is not None]
            if len(known) == 2:
                less, more = sorted(known, key=lambda row: row[rate])
                # Newcombe's interval for a difference of shares.
                arm = hypot(more[rate] - more[f"{rate}_low"], less[f"{rate}_high"] - less[rate])
                excess = more[rate] - less[rate]
                contrasts.append(
                    {"rate": rate, "more": more, "less": less, "excess": excess}
                    | {"low": excess - arm, "high": excess + arm}
                )
    clear = Estimates(contrasts, "excess").clear
    for scorer, label in labels.items():
        own = [row for row in clear if row["more"]["scorer"] == scorer]
        largest = {row["rate"]: row for row in reversed(own)}
        harms = [
            f"{ERRORS[rate]} {row['more'][rate]:.0%} for "
            f"“{title(result, row['more']['column'])}: {row['more']['group']}”, against "
            f"{row['less'][rate]:.0%} for “{row['less']['group']}”"
            for rate in ERRORS
            if (row := largest.get(rate))
        ]
        if harms:
            yield f"The errors of {label} fall unevenly. {'. '.join(harms)}."


def _why_unmatched(result: Result) -> str:
    if not result.facts["protected"]:
        return "no column of the case set is marked as protected"
    if not result.facts["has_blind_metric"]:
        return "the metric reads only protected columns"
    return "no protected column has two groups with enough cases"
