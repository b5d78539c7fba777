"""What has to hold where the compiler may reorder, and the oracle cannot
follow it. Each rule yields what is wrong with the run of a checked build."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

ERRORS = {"invalid", "divide-by-zero", "overflow"}
# FE_INVALID, FE_DIVBYZERO and FE_OVERFLOW on x86.
ERROR_FLAGS = 0x1 | 0x4 | 0x8


@dataclass
class Outcome:
    stdin: str
    stdout: str
    found: set[str]
    # What the oracle raised, and the flags that it left.
    raised: set[str]
    flags: int

    def results(self) -> list[float]:
        return numbers(self.stdout.splitlines()[2])


def numbers(text: str) -> list[float]:
    return [float.fromhex(word) for word in text.split()]


def reordered_sum(run: Outcome) -> Iterator[str]:
    """In any order, a sum that is not finite stays so, and NaN stays NaN."""
    is_nan = any(map(math.isnan, run.results()))
    is_finite = all(map(math.isfinite, run.results()))
    has_nan, has_infinity, has_great = (
        f"{size}-term" in run.raised for size in ("nan", "infinite", "great")
    )
    needed, allowed = set(), set()
    if has_great and not is_finite:
        allowed.add("overflow")
    if not (is_finite or has_nan or has_infinity):
        needed.add("overflow")
    if is_nan:
        allowed.add("invalid")
    if has_nan:
        allowed.add("nan-input")
    if is_nan and not (has_nan and "nan-input" in run.found):
        needed.add("invalid")
    for event in sorted(needed - run.found):
        yield f"the sum is not finite, and there is no {event}"
    for event in sorted(run.found - allowed):
        yield f"no order of the sum has {event}"


def fast_math(run: Outcome) -> Iterator[str]:
    """A bad result has a cause, and harmless input raises nothing."""
    given = numbers(run.stdin)
    if all(map(math.isfinite, given)):
        if not (all(map(math.isfinite, run.results())) or run.found & ERRORS):
            yield "a result is not finite, and there is no error"
    elif any(map(math.isnan, run.results())) and not run.found and not any(
        map(math.isnan, given)
    ):
        yield "a result is NaN, and there is no finding"
    is_harmless = all(abs(x) < 1e3 for x in given) and not (
        run.raised or run.flags & ERROR_FLAGS
    )
    if is_harmless and run.found:
        yield f"harmless input raises {', '.join(sorted(run.found))}"
