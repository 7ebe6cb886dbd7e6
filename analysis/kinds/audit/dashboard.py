from functools import partial

from analysis.dashboards.layout import PARTICIPANT, Chart, Dashboard, Heading, Link, Section, Table
from analysis.dashboards.vignettes import describe_cases
from analysis.jobs.results import Result, Row
from analysis.kinds.audit import charts
from analysis.kinds.audit.files import METRIC_FILE, UNPROTECTED_FILE
from analysis.kinds.shared.metric_choice import CAVEATS
from survey.rules.prose import listed

METRIC = Heading("metric", "Metric", charts.METRIC_NAMES.__getitem__)
CASES = Heading("cases", "Cases", ",")


def dashboard(result: Result) -> Dashboard:
    parts = {
        "consistency": consistency_section,
        "accuracy": _accuracy,
        "worst_pairs": pairs_section,
        "by_group": _by_group,
        "gap_by_distance": _gaps,
        "by_participant": _by_participant,
        "leaning": leaning_section,
        "without_protected": _without_protected,
    }
    return Dashboard(
        finding=finding(result),
        sections=[section(result) for table, section in parts.items() if result.tables[table]],
        cautions=[f"What this audit cannot show is that a score is fair. {' '.join(CAVEATS)}"],
        method=[
            "Consistency is 1 minus the mean gap in percentile rank between a case’s score and "
            f"those of its {result.parameters['neighbours']} nearest cases. Ranks stop a model "
            "from winning by shrinking its scores, and a constant score has no consistency. Ties "
            "in distance are broken at random. Neighbours are closer among more cases, so compare "
            "scorers only on the same cases.",
            "Intervals are 95%, and allow for pairs that share a case. They hold the metric fixed; "
            "the participants’ own metrics show how much it matters. The Euclidean metric uses "
            "the same features, standardised. AUC has DeLong’s interval, and accuracy Wilson’s.",
        ],
    )


def finding(result: Result) -> str:
    labels, rows = result.facts["labels"], _defined(result.tables["consistency"], "learned")
    if not rows:
        return "Every score here is constant, so its consistency is undefined."
    first, *others = rows
    return (
        f"Under the learned metric, {labels[first['scorer']]} has a consistency of "
        f"{first['consistency']:.3f}: alike cases are on average "
        f"{100 * (1 - first['consistency']):.0f} percentile points apart in score"
        + "".join(f"; {labels[row['scorer']]} has {row['consistency']:.3f}" for row in others)
        + "."
    )


def consistency_section(result: Result) -> Section:
    return Section(
        "Are like cases scored alike?",
        "1 would mean that alike cases always get the same score.",
        _chart(result, charts.consistency, "Each scorer’s consistency under both metrics."),
        Table("consistency", [_scorer(result), METRIC, CASES, *_interval("consistency")]),
    )


def pairs_section(result: Result, most: int | None = None) -> Section:
    pairs, labels = result.tables["worst_pairs"][:most], result.facts["labels"]
    keys = [pair[f"{side}_case"] for pair in pairs for side in ("low", "high")]
    cards = describe_cases(result.job, keys, result.facts["features"])
    shown = [
        [
            {"case": (key := pair[f"{side}_case"]), "score": f"{pair[f'{side}_score']:.3g}"}
            | {"scorer": labels[pair["scorer"]], **cards[key]}
            for side in ("low", "high")
        ]
        for pair in pairs
    ]
    return Section(
        "Alike to people, far apart in score",
        "The near pairs with the largest gaps. The metric reads only its features, so check "
        "whether anything else, such as the wording of a case, explains a gap.",
        template="analysis/audit/_pairs.html",
        context={"pairs": shown},
    )


def leaning_section(result: Result) -> Section:
    protected = [row for row in result.tables["leaning"] if row["protected"]]
    text = "The metric reads no feature that is marked as protected."
    if protected:
        names = listed(row["label"] for row in protected)
        share = sum(row["share"] for row in protected)
        text = f"Protected features ({names}) make up {share:.0%} of the metric as it was learned."
        text += " This audit left them out." * result.parameters["without_protected"]
    offers = {METRIC_FILE: "The metric (JSON)", UNPROTECTED_FILE: "Without protected features"}
    description = "Each feature’s share of the metric, with protected features marked."
    return Section(
        "What the metric leans on",
        text,
        _chart(result, charts.leaning, description, min(len(result.tables["leaning"]), 15) * 0.6),
        Table(
            "leaning",
            [
                Heading("label", "Feature"),
                Heading("protected", "Protected"),
                Heading("share", "Share", ".1%"),
            ],
        ),
        [Link(label, file=name) for name, label in offers.items() if name in result.file_names],
    )


def _accuracy(result: Result) -> Section:
    measures = [*_interval("accuracy"), *_interval("auc", "AUC")]
    return Section(
        "Are the scores right?",
        "A higher score is taken to predict the outcome. A model is judged only on cases that it "
        "was not trained on.",
        table=Table(
            "accuracy", [_scorer(result), CASES, Heading("threshold", "Above", ".3g"), *measures]
        ),
    )


def _by_group(result: Result) -> Section:
    headings = [_scorer(result), METRIC, Heading("group", "Group"), CASES]
    description = "Each scorer’s consistency in each group."
    return Section(
        "Consistency by group",
        "A case’s neighbours may belong to any group.",
        _chart(result, charts.by_group, description, len(result.tables["by_group"]) / 2.5),
        Table("by_group", [*headings, *_interval("consistency")]),
    )


def _gaps(result: Result) -> Section:
    band = [Heading("from", "Distance from", ".0%"), Heading("to", "to", ".0%")]
    description = "The mean gap in score against the distance between two cases."
    return Section(
        "The score gap against distance",
        "For a score that follows the metric, the line starts near zero and climbs. Bands are 95% "
        "intervals.",
        _chart(result, charts.gaps, description, 4.5),
        Table("gap_by_distance", [_scorer(result), METRIC, *band, *_interval("gap")]),
    )


def _by_participant(result: Result) -> Section:
    table, labels = result.frame("by_participant").dropna(), result.facts["labels"]
    text = " ".join(
        f"{labels[scorer]} ranges from {own.min():.3f} to {own.max():.3f}."
        for scorer, own in table.groupby("scorer", sort=False)["consistency"]
    )
    if table["scorer"].nunique() > 1:
        wide = table.pivot(index="participant", columns="scorer", values="consistency")
        winners = wide.idxmax(axis="columns").value_counts()
        text += (
            f" {labels[winners.index[0]]} is the most consistent under {winners.iloc[0]} of "
            f"{len(wide)} participants’ metrics."
        )
    return Section(
        "Does it depend on whose metric?",
        text,
        _chart(result, charts.by_participant, "Consistency under each participant’s metric."),
        Table("by_participant", [*PARTICIPANT, _scorer(result), *_interval("consistency")]),
    )


def _without_protected(result: Result) -> Section:
    return Section(
        "With protected features removed",
        "Consistency when cases that differ only in a protected feature count as identical. "
        "Other features may still stand in for them.",
        table=Table("without_protected", [_scorer(result), *_interval("consistency")]),
    )


def _defined(rows: list[Row], metric: str) -> list[Row]:
    return [row for row in rows if row["metric"] == metric and row["consistency"] is not None]


def _scorer(result: Result) -> Heading:
    return Heading("scorer", "Scorer", result.facts["labels"].__getitem__)


def _interval(key: str, label: str = "") -> list[Heading]:
    return Heading(key, label or key.capitalize(), ".3f").with_interval()


def _chart(result: Result, draw: charts.Draw, description: str, rows: float = 0) -> Chart:
    height = 1.3 + 0.5 * (rows or len(result.facts["labels"]))
    name = draw.__name__.replace("_", "-")
    return Chart(name, description, partial(draw, result), (7.5, height))
