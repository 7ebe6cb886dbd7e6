class Refusal(Exception):
    """Something a user asked for cannot be done. Each reason is a sentence for that user."""

    def __init__(self, *reasons: str) -> None:
        super().__init__("\n".join(reasons))
        self.reasons = reasons
