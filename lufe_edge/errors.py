"""The project's error type."""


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
