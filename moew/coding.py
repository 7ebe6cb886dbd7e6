"""Which labels a user's function was written for: their own, or 0, 1 and so on.

One written for 0 and 1 but given 1 and 2 raises no error, and leads the search to flag everyone.
So it is tried under each coding on predictions whose worth is known.
"""

import warnings
from dataclasses import replace

import numpy as np

from moew.diagnostics import ends_the_search
from moew.objectives.base import Function, Objective, ObjectiveLike
from moew.objectives.wrappers import map_parts, signed_parts
from moew.splits import Array, Split

RANDOM_PROBES = 8


def with_right_coding(
    objective: ObjectiveLike, split: Split, train: Split, *, is_maximised: bool = True
) -> Objective:
    """The objective, with each function in it set to get the labels that it was written for.

    Of a measure that is only watched, nothing says whether larger is better.
    """
    signs = {id(p.function): sign for p, sign in signed_parts(objective) if isinstance(p, Function)}

    def recode(part: Objective) -> Objective:
        is_plain = split.classes is None or _are_positions(split.classes)
        if is_plain or not isinstance(part, Function) or part.gets_positions is not None:
            return part
        return _choose(part, split, train, (signs[id(part.function)],) if is_maximised else (1, -1))

    return map_parts(objective, recode)


def rewards_mistakes(objective: Objective, split: Split, train: Split) -> bool:
    """Whether a perfect prediction scores below every other that is tried."""
    perfect, *others = _probe(objective, split, train)
    return bool(np.all(perfect < np.array(others)))


def _choose(function: Function, split: Split, train: Split, signs: tuple[int, ...]) -> Function:
    codings = [replace(function, gets_positions=choice) for choice in (False, True)]
    own, positions = (_probe(coding, split, train) for coding in codings)
    merits = [max(_merit(sign * scores) for sign in signs) for scores in (own, positions)]
    if merits[0] != merits[1]:
        return codings[int(merits[1] > merits[0])]
    if not merits[0] or _order(own) == _order(positions):
        return codings[0]
    assert split.classes is not None
    name = getattr(function.function, "__name__", repr(function.function))
    raise ValueError(
        f"Cannot tell whether {name} was written for your labels, {split.classes.tolist()}, or "
        f"for {list(range(len(split.classes)))}, and it scores differently under each. Encode the "
        "labels from 0, in y and in the function."
    )


def _merit(scores: Array) -> int:
    """0 if the function fails or never varies. Above 1 if no prediction beats the perfect one."""
    varied = scores[-RANDOM_PROBES:]
    if not np.isfinite(varied).all() or len(set(scores[np.isfinite(scores)])) == 1:
        return 0
    perfect, plain = scores[0], scores[1:-RANDOM_PROBES]
    if (scores > perfect + 1e-9).any():
        return 1
    return 1 + int((plain < perfect - 1e-9).sum())


def _probe(objective: Objective, split: Split, train: Split) -> Array:
    """The scores of a perfect prediction, an inverted one, constant ones and random ones."""
    scorer, scores = objective.bind(split, train), []
    for output in _known_outputs(split):
        try:
            with warnings.catch_warnings(action="ignore"):
                scores.append(float(scorer(lambda _, output=output: output)))  # type: ignore[misc]
        except Exception as error:
            if ends_the_search(error):
                raise
            scores.append(np.nan)
    return np.array(scores)


def _known_outputs(split: Split) -> list[Array]:
    rng, y = np.random.default_rng(0), split.y
    if split.classes is None:
        return [y, 2 * y.mean() - y, *(rng.permutation(y) for _ in range(RANDOM_PROBES))]
    count = len(split.classes)
    sure = 0.998 * np.eye(count) + 0.002 / count  # Short of certain, for the sake of logarithms.
    outputs = [sure[y], sure[(y + 1) % count], *(sure[np.full(len(y), k)] for k in range(count))]
    outputs += [rng.dirichlet(rng.uniform(0.3, 2, count), len(y)) for _ in range(RANDOM_PROBES)]
    return [output[:, 1] if count == 2 else output for output in outputs]


def _order(scores: Array) -> list[int]:
    """How it ranks the random predictions."""
    return np.argsort(scores[-RANDOM_PROBES:].round(12), kind="stable").tolist()


def _are_positions(classes: Array) -> bool:
    return classes.tolist() == list(range(len(classes)))
