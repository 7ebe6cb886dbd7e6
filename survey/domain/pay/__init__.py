"""The ledger, and paying from it."""
