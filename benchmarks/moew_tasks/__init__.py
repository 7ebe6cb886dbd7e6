"""The data, splits and objectives of the MOEW experiments."""
