"""The choices that make up one version of the method."""

from dataclasses import dataclass
from typing import Literal, get_args

Embedding = Literal["auto", "components", "groups", "labels", "autoencoder", "given"]


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How examples are embedded, where the search looks and how networks are trained.

    The defaults are the best settings measured; ``PAPER`` holds the published ones.

    Parameters
    ----------
    embedding : {"auto", "components", "groups", "labels", "autoencoder", "given"}
        What the weights may depend on beside the label: principal components of the features,
        the ``groups`` side column, nothing, or the paper's autoencoder. "given" takes all of z from
        the side column ``embedding``. "auto" takes groups if the training data has them, the label
        alone above four classes, and otherwise components.
    dimensions : int
        The number of components, or the width of the autoencoder's middle layer.
    whiten : bool
        Decorrelate the embedding, scale it to unit variance and add a constant.
    autoencoder_width : int
        The width of the layers on either side of the middle one.
    feature_loss_share : float
        The paper's λ, the features' share of the autoencoder's loss.
    radius : float or None
        Candidates lie in a ball of this radius; at 0 nothing is searched. By default 3, or 1 for
        networks that are fine-tuned to classify.
    zoom : float or None
        The search closes in on its best candidates, until the last batch reaches this share of
        the radius. By default 0.05 for a small linear classifier with weights by group and the
        default radius, and otherwise 1, which never closes in.
    training_rows : bool or None
        Score candidates on the training rows as well as the validation rows. By default only for
        a built-in objective with a gap between groups, a small linear classifier, and data that
        show no shift.
    guided : bool
        Let a Gaussian process propose the candidates. Otherwise they are drawn at random.
    start_at_zero : bool
        Try the importance weights themselves as the first candidate.
    local_share : float
        The share of proposals drawn near the best candidates so far.
    p : float
        The interval whose upper end picks the next candidate; 0.683 is one deviation.
    q : float
        The interval whose lower end stands in for a pick that is not yet scored.
    stop_width : float
        Stop once the p interval is narrower than this everywhere.
    fine_tune : bool
        Start each batch of networks from the best network so far.
    steps : int
        Adam steps for the autoencoder and for each batch of networks.
    learning_rate : float
        Adam's step size.
    decay : bool
        Lower a network's step size to zero over each batch, which quietens its score.
    """

    embedding: Embedding = "auto"
    dimensions: int = 3
    whiten: bool = True
    autoencoder_width: int = 10
    feature_loss_share: float = 0.5
    radius: float | None = None
    zoom: float | None = None
    training_rows: bool | None = None
    guided: bool = True
    start_at_zero: bool = True
    local_share: float = 0.5
    p: float = 0.683
    q: float = 0.683
    stop_width: float = 0.0
    fine_tune: bool = True
    steps: int = 300
    learning_rate: float = 0.01
    decay: bool = True

    def __post_init__(self) -> None:
        if self.embedding not in get_args(Embedding):
            raise ValueError(f"embedding must be one of {get_args(Embedding)}.")
        for name in ("dimensions", "autoencoder_width", "steps", "learning_rate"):
            if not getattr(self, name) > 0:
                raise ValueError(f"{name} must be positive.")
        if not 0 <= self.feature_loss_share <= 1:
            raise ValueError("feature_loss_share must be between 0 and 1.")


PAPER = Recipe(
    embedding="autoencoder",
    dimensions=4,
    whiten=False,
    radius=1.0,
    zoom=1.0,
    training_rows=False,
    start_at_zero=False,
    local_share=0.0,
    fine_tune=False,
    steps=10_000,
    learning_rate=0.001,
    decay=False,
)


def as_recipe(recipe: str | Recipe) -> Recipe:
    if isinstance(recipe, Recipe):
        return recipe
    if recipe not in ("default", "paper"):
        raise ValueError(f"recipe must be 'default', 'paper' or a Recipe, not {recipe!r}.")
    return PAPER if recipe == "paper" else Recipe()
