"""The files that a `moew` result offers. `TrainedModel.from_json` reads the two models."""

MODEL_FILE = "model-moew.json"
UNIFORM_FILE = "model-uniform.json"
WEIGHTS_FILE = "weights.csv"
PREDICTIONS_FILE = "predictions.csv"

UNWEIGHTED_WINNER = (
    "No candidate beat the weights that the search started from, so this is in effect the "
    "unweighted model."
)
