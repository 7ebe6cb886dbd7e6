"""The files that an `audit` result offers. `load_metric` reads them."""

METRIC_FILE = "metric.json"
UNPROTECTED_FILE = "metric-without-protected.json"
