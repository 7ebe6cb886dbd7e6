"""The choices that make up one version of the method."""

from dataclasses import dataclass
from typing import Literal, get_args

Embedding = Literal["auto", "components", "groups", "labels", "autoencoder"]


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How examples are embedded, where the search looks and how networks are trained.

    The defaults are the best settings measured; ``PAPER`` holds the published ones.

    Attributes:
        embedding: What the weights may depend on beside the label: principal ``components`` of
            the features, the ``groups`` side column, nothing (``labels``), or the paper's
            ``autoencoder``. ``auto`` takes groups if the training data has them, the label
            alone above four classes, and components otherwise.
        dimensions: The number of components, or the width of the autoencoder's middle layer.
        whiten: Decorrelate the embedding, scale it to unit variance and add a constant.
        autoencoder_width: The width of the layers on either side of the middle one.
        feature_loss_share: The paper's λ, the features' share of the autoencoder's loss.
        radius: Candidates lie in a ball of this radius; at 0 nothing is searched. By default 3,
            or 1 for fine-tuned networks, where the batches build on each other.
        start_at_zero: Try the importance weights themselves as the first candidate.
        local_share: The share of proposals drawn near the best candidates so far.
        p: The interval whose upper end picks the next candidate; 0.683 is one deviation.
        q: The interval whose lower end stands in for a pick that is not yet scored.
        stop_width: Stop once the p interval is narrower than this everywhere.
        fine_tune: Start each batch of networks from the best network so far.
        steps: Adam steps for the autoencoder and for each batch of networks.
        learning_rate: Adam's step size.
        decay: Lower a network's step size to zero over each batch, which quietens its score.
    """

    embedding: Embedding = "auto"
    dimensions: int = 3
    whiten: bool = True
    autoencoder_width: int = 10
    feature_loss_share: float = 0.5
    radius: float | None = None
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
