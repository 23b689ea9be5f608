"""The project's error types, and the refusal that many flags share."""


class LufeError(Exception):
    """Something the user can put right, told as a cause and the next step."""

    exit_code = 2

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause}. {self.remedy}."


class CheckFailed(LufeError):
    """The input was fine, but a check on it failed: parity, or a budget."""

    exit_code = 1


def check_ranges(*flags: tuple[str, int | None, int, int]) -> None:
    """Each is a flag, its value if it was given, and the least and the most that it can be."""
    for flag, value, low, high in flags:
        if value is not None and not low <= value <= high:
            raise LufeError(f"{flag} cannot be {value}", f"Give {low} to {high:,}")
