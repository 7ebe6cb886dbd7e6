"""The blocks of pages that a protocol is made of."""
