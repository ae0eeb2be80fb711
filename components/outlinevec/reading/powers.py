"""Raised text after a number or a variable is a power, which plain text writes as `2^32`."""

import re

# A power has a digit or is a usual variable, which leaves out the endings of "1st" and "2e".
_EXPONENT = re.compile(r"[-−–+]?(?:\d+(?:\.\d+)?[a-z]?|[bdikmnxN])((?:[-−–+/*]\w{1,3})*)")
_ORDINAL_ENDING = re.compile(r"\d+[eoa]")
_BASE = re.compile(r"(?:\d|(?<![\w'’.])[b-z])$")


def as_power(before: str, raised: str) -> str | None:
    """The raised text with its caret, or None if it is a note's mark or an ordinal's ending."""
    power = _EXPONENT.fullmatch(raised.rstrip())
    if not (power and _BASE.search(before[-2:])) or _ORDINAL_ENDING.fullmatch(power[0]):
        return None
    is_compound = power[1] or re.fullmatch(r"[\d.]+[a-z]", power[0])
    return (f"^({power[0]})" if is_compound else f"^{power[0]}") + raised[power.end() :]
