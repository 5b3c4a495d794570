"""Why a file was not taken."""


class Refusal(Exception):
    """A file that can't be used. `code` is stable; the text names the file, the cause and the remedy."""

    def __init__(self, code: str, name: str, reason: str) -> None:
        super().__init__(code, name, reason)
        self.code = code
        self.name = name
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.name} {self.reason}"


class TooLarge(Refusal):
    """A file past one of the stated limits."""
