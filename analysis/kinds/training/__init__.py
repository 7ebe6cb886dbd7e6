"""Training a model on a case set, which `moew` and `frontier` share."""
