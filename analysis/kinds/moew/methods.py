"""The ways of training that a `moew` job compares, as pages and files name them."""

NAMES = {
    "uniform": "Uniform weights",
    "importance": "Importance weights",
    "moew": "MOEW",
    "threshold": "Tuned threshold",
    "class_weights": "Searched class weights",
    "group_weights": "Searched group weights",
    "group_thresholds": "A threshold for each group",
}
NAMES_BY_TASK = {
    "multiclass": {"threshold": "Tuned offsets"},
    "regression": {"threshold": "Tuned offset", "class_weights": "Searched outcome weights"},
}


def name_of(weighting: str, classes: list[str]) -> str:
    task = {0: "regression", 2: "binary"}.get(len(classes), "multiclass")
    return (NAMES | NAMES_BY_TASK.get(task, {}))[weighting]


def file_of(weighting: str) -> str:
    return f"model-{weighting.replace('_', '-')}.json"
