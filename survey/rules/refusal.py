from typing import Any


class Refusal(Exception):
    """Something a user asked for cannot be done. Each reason is a sentence for that user.

    For programs, `code` says what kind of fault it is, and `field` which input would settle it.
    """

    def __init__(self, *reasons: str, code: str = "", field: str = "") -> None:
        super().__init__("\n".join(reasons))
        self.reasons, self.code, self.field = reasons, code, field

    def plain(self) -> dict[str, Any]:
        """For a program."""
        said = {"code": self.code or "invalid", "messages": list(self.reasons)}
        return said | {"field": self.field} if self.field else said
