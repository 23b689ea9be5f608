"""What an answer says about itself. The values are those of LUFE_FLAG_* in the C core."""

from enum import IntFlag


class Flag(IntFlag):
    SATURATED = 1  # an input lay outside its range, and was taken at the nearest end
    MISSING = 2  # an input was NaN, and was replaced by its fill value
    INFINITE = 4  # an input was infinite; it is SATURATED too
    UNSURE = 8  # the confidence is below the model's threshold
    UNKNOWN = 16  # the guard finds the inputs unlike any that training saw


def flag_names(flags: int) -> list[str]:
    return [str(flag.name).lower() for flag in Flag if flags & flag]
