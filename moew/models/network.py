"""The settings of a sigmoid network, apart from its trainer so that naming one needs no torch."""

from dataclasses import dataclass
from importlib.util import find_spec


def require_torch() -> None:
    if find_spec("torch") is None:
        raise ModuleNotFoundError(
            "Networks and the paper’s autoencoder need PyTorch, which is not installed. It has no "
            "build for Intel Macs or for macOS before 14. Linear models and the other recipes "
            "work without it.",
            name="torch",
        )


@dataclass(frozen=True)
class Network:
    """A sigmoid network trained by Adam. The recipe sets the steps and the learning rate.

    Parameters
    ----------
    hidden : tuple of int
        The width of each hidden layer.
    minibatch : int
        Examples in each step.
    standardize : bool
        Turn off for features that already share a scale, such as pixels.
    device : str or None
        The torch device of the networks and of the paper's autoencoder. By default CUDA if there
        is one, and otherwise the CPU. Apple's GPU is untested, and used only if named as "mps".
    """

    hidden: tuple[int, ...] = (10,)
    minibatch: int = 64
    standardize: bool = True
    device: str | None = None

    def __post_init__(self) -> None:
        if not self.hidden or min(self.hidden) < 1 or self.minibatch < 1:
            raise ValueError("A network needs a hidden layer, and positive widths and minibatch.")
