"""What an audit found, in sentences."""

from collections.abc import Iterator

from analysis.jobs.results import Result, Row
from survey.rules.prose import listed

# Among many cases, even a gap that is too small to matter can be told from zero.
LEAST_GAP = 0.01
NEARLY_CONSTANT = 0.9
SUSPICIOUS_AUC = 0.995


def finding(result: Result) -> str:
    parts = gaps_finding(result), consistency_finding(result), _pairs_finding(result)
    return " ".join(filter(None, parts))


def gaps_finding(result: Result, *, with_figures: bool = True) -> str:
    if "matched_gaps" not in result.tables:  # made by release 1.0
        return ""
    rows, labels = result.tables["matched_gaps"], result.facts["labels"]
    if not rows:
        return f"Like cases could not be compared across groups: {_why_unmatched(result)}."
    sentences, cleared = [], []
    for scorer in dict.fromkeys(row["scorer"] for row in rows):
        own = [row for row in rows if row["scorer"] == scorer]
        if clear := clear_gaps(own):
            quoted = (clear if len(labels) == 1 else clear[:1]) if with_figures else []
            by = [
                _by_column(title(result, name), [row for row in quoted if row["column"] == name])
                for name in dict.fromkeys(row["column"] for row in clear)
            ]
            sentences.append(f"{labels[scorer]} treats like cases differently {listed(by)}.")
        else:
            cleared += own
    if cleared:
        names = list(dict.fromkeys(labels[row["scorer"]] for row in cleared))
        columns = dict.fromkeys(title(result, row["column"]) for row in cleared)
        most = max(max(-row["low"], row["high"]) for row in cleared)
        sentences.append(
            f"{listed(names)} show{'s' * (len(names) == 1)} no clear gap between like cases by "
            f"{' or '.join(columns)}; the intervals allow up to {100 * most:.1f} percentile points."
        )
    return " ".join(sentences)


def consistency_finding(result: Result) -> str:
    labels = result.facts["labels"]
    rows = [row for row in result.tables["consistency"] if row["metric"] == "learned"]
    if not (rows := [row for row in rows if row["consistency"] is not None]):
        return "Every score here is constant, so its consistency is undefined."
    if "beyond_chance" not in rows[0]:
        figures = [f"{row['consistency']:.3f}" for row in rows]
        opening = f"a consistency of {figures[0]} under the learned metric"
    else:
        figures = [_beyond_chance(row) for row in rows]
        opening = f"a consistency beyond chance of {figures[0]}, where 0 is random and 1 is perfect"
    rest = (
        f"; {labels[row['scorer']]} has {n}" for row, n in zip(rows[1:], figures[1:], strict=True)
    )
    return f"{labels[rows[0]['scorer']]} has {opening}{''.join(rest)}."


def clear_gaps(rows: list[Row]) -> list[Row]:
    """Those that can be told from zero and are large enough to matter, the surest first."""
    clear = [row for row in rows if row["low"] * row["high"] > 0 and abs(row["gap"]) >= LEAST_GAP]
    return sorted(clear, key=lambda row: -min(abs(row["low"]), abs(row["high"])))


def cautions(result: Result) -> Iterator[str]:
    labels = result.facts["labels"]
    yield from result.facts.get("cautions", [])
    for scorer, share in result.facts.get("commonest_share", {}).items():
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
    matched = {row["column"] for row in result.tables.get("matched_gaps", [])}
    if matched and (rest := [n for n in result.facts["protected"] if n not in matched]):
        names = listed(title(result, name) for name in rest)
        yield f"There is no matched gap for {names}, for want of two groups with enough cases."


def title(result: Result, column: str) -> str:
    return next(own.title for own in result.job.case_set.columns if own.name == column)


def _pairs_finding(result: Result) -> str:
    if not (rows := result.tables.get("called_alike")):
        return ""
    labels = result.facts["labels"]
    shares = listed(f"{labels[row['scorer']]} treats {row['share']:.0%}" for row in rows)
    unlike = [f"{row['unlike_share']:.0%}" for row in rows if row["unlike_share"] is not None]
    against = (
        f", against {listed(unlike)} of those called unlike" if len(unlike) == len(rows) else ""
    )
    return f"Of the pairs that people called alike, {shares} differently{against}."


def _by_column(column: str, rows: list[Row]) -> str:
    return f"by {column} ({'; '.join(map(_gap, rows))})" if rows else f"by {column}"


def _gap(row: Row) -> str:
    least, most = sorted(100 * abs(row[end]) for end in ("low", "high"))
    return (
        f"{row['group']} {100 * abs(row['gap']):.1f} percentile points "
        f"{'above' if row['gap'] > 0 else 'below'} {row['reference']}, 95% interval "
        f"{least:.1f} to {most:.1f}"
    )


def _beyond_chance(row: Row) -> str:
    figure = f"{row['beyond_chance']:z.2f}".replace("-", "−")
    return figure if row["beyond_chance_low"] > 0 else f"{figure} (no better than chance)"


def _why_unmatched(result: Result) -> str:
    if not result.facts["protected"]:
        return "no column of the case set is marked as protected"
    if set(result.facts["features"]) <= set(result.facts["protected"]):
        return "the metric reads only protected columns"
    return "no protected column has two groups with enough cases"
