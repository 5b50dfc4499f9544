"""Amounts of memory and disk, as people write and read them."""

import re

from onegin.errors import OptionError, whole_number

_AMOUNT = re.compile(r"(\d+\.?\d*|\.\d+) *(?:([kmgt])i?)?b?", re.IGNORECASE)


def parse_bytes(name: str, amount: object) -> int:
    """A number of bytes, or text such as "400M" or "1.5 GB", in powers of 1,024."""
    if isinstance(amount, float) and amount.is_integer():  # such as 4e9
        amount = int(amount)
    if not isinstance(amount, str):
        return whole_number(name, amount, 1)
    if len(amount) > 30 or not (match := _AMOUNT.fullmatch(amount.strip())):
        raise OptionError(f"{name} must be an amount such as 400M or 2G, not {amount!r}.")
    power = "kmgt".index(match[2].lower()) + 1 if match[2] else 0
    return int(float(match[1]) * 1024**power)


def byte_size(size: float) -> str:
    for power, unit in [(4, "TB"), (3, "GB"), (2, "MB"), (1, "kB")]:
        if size >= 1000**power:
            return f"{size / 1000**power:.1f} {unit}"
    return f"{size:.0f} bytes"
