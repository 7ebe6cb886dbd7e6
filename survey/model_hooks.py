from collections.abc import Callable

# For advice from a trained model. Both take `user` and `case_set`. The first gives a label for each
# model by its id. The second takes that id as `model`, and gives its output by case.
trained_models: Callable[..., dict[str, str]]
model_scores: Callable[..., dict[str, float]]
