"""One question of each type that is asked once."""


def options(*labels, **flags):
    """Each has its label in lower case as its key. A flag names the option that has it."""
    return [
        {"key": key, "label": label, **{flag: True for flag, own in flags.items() if own == key}}
        for label in labels
        for key in [label.split()[0].lower()]
    ]


POINTS = [
    {"key": n, "label": label} for n, label in enumerate(["Not at all", "Somewhat", "Fully"], 1)
]
TRUST = {
    "key": "trust",
    "text": "How far do you agree?",
    "type": "grid",
    "options": POINTS,
    "rows": [
        {"key": "relied", "text": "I relied on it"},
        {"key": "doubted", "text": "I doubted it", "reversed": True},
    ],
}
USED = {
    "key": "used",
    "text": "Which did you use?",
    "type": "several",
    "options": options(
        "Age", "Record", "Other", "None of these", specify="other", exclusive="none"
    ),
}
ORDER = {
    "key": "order",
    "text": "Put these in order",
    "type": "ranking",
    "options": options("Speed", "Fairness", "Cost"),
}
WHY = {
    "key": "why",
    "text": "Why not?",
    "type": "text",
    "show_if": {"question": "relied", "answers": [1]},
}
JOB = {
    "key": "job",
    "text": "What do you do?",
    "type": "choice",
    "options": options("Work", "Study", "Other", specify="other"),
}
INCOME = {
    "key": "income",
    "text": "Well off?",
    "type": "scale",
    "options": POINTS,
    "may_decline": True,
}
ALMOST_DONE = {"key": "almost", "text": "Almost done", "type": "note", "body": "Just **one** more."}
