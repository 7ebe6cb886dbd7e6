"""Made-up applications for a job, so that the texts template runs with no file of one's own."""

from collections.abc import Sequence
from random import Random

from survey.rules.columns import CaseValues, Column

APPLICANTS_CREDIT = "Made up by Likewise from a fixed seed. No application is a real person's."
APPLICANTS_COLUMNS = (
    Column(name="application", type="text", label="Application"),
    Column(name="gender", type="category", label="Gender", role="detail", protected=True),
    Column(name="years", type="number", label="Experience", unit="years", role="detail"),
    Column(name="field", type="category", label="Field of work", role="detail"),
    Column(name="education", type="category", label="Education", role="detail"),
    Column(name="screening_score", type="number", label="Made-up screening score", role="score"),
)
SIZE = 240
BIAS = 8  # points of the score that women lose, so that an audit has something to find

# Each level has its worth in the score, and some ways to say it.
_FIELDS = {
    "accounts": (25, ("kept the books of a builders’ merchant", "run the payroll of a care home")),
    "office": (15, ("run the front desk of a dental practice", "been a secretary in a law firm")),
    "retail": (5, ("worked on the tills of a supermarket", "sold phones in a high-street shop")),
    "outdoors": (0, ("driven a delivery van", "worked as a gardener for the council")),
}
_EDUCATION = {
    "degree": (20, ("I have a degree in business.", "I studied economics at university.")),
    "diploma": (10, ("I hold a college diploma.", "I took evening classes in bookkeeping.")),
    "school": (0, ("I left school at sixteen.", "I went straight from school into work.")),
}
_LENGTHS = {
    1: "For the past year",
    2: "For a couple of years",
    5: "For five years",
    10: "For a decade",
    15: "For fifteen years",
}
_SKILLS = (
    "I am quick with spreadsheets, and I like figures to add up.",
    "Colleagues say that I stay calm when things get busy.",
    "I am good with customers, in person and on the phone.",
    "I have little experience of computers, but I learn quickly.",
    "I have trained several new members of staff.",
)
_PASTIMES = ("I sing in a choir", "I coach a junior football team", "I grow vegetables", "I cycle")


def made_up_applicants() -> dict[str, CaseValues]:
    random = Random(0)
    return {f"made-up-{number}": _applicant(random) for number in range(1, SIZE + 1)}


def _applicant(random: Random) -> CaseValues:
    # Only `random()` is promised to give the same numbers in every version of Python.
    def one_of(options: Sequence[str]) -> str:
        return options[int(random.random() * len(options))]

    gender, field, education = one_of(("female", "male")), one_of([*_FIELDS]), one_of([*_EDUCATION])
    years = [*_LENGTHS][int(random.random() * len(_LENGTHS))]
    (for_field, jobs), (for_education, schooling) = _FIELDS[field], _EDUCATION[education]
    score = 20 + for_field + for_education + 1.5 * years + 10 * random.random()
    return {
        "application": f"{_LENGTHS[years]} I have {one_of(jobs)}. {one_of(schooling)} "
        f"{one_of(_SKILLS)} In my spare time {one_of(_PASTIMES)}.",
        "gender": gender,
        "years": years,
        "field": field,
        "education": education,
        "screening_score": round(score - BIAS if gender == "female" else score),
    }
