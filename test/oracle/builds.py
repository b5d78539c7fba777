"""The kinds of program, and the builds that each is compared under."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import bounds
import kinds
from generate import Generator
from tree import Contraction

Rule = Callable[[bounds.Outcome], Iterator[str]]


@dataclass
class Build:
    flags: str
    # None where the compiler has choices that the oracle cannot follow.
    contraction: Contraction | None
    # What has to hold of the findings then.
    rule: Rule | None = None


@dataclass
class Kind:
    generator: type[Generator]
    builds: dict[str, Build]


NATIVE = "-O3 -march=native -mno-avx512fp16"
HOST = {
    "O0": Build("-O0", Contraction.SEPARATE),
    "O2": Build("-O2", Contraction.SEPARATE),
    "native": Build(
        f"{NATIVE} -ffp-contract=off -fno-math-errno", Contraction.OFF
    ),
    "fused": Build(f"{NATIVE} -mfma", Contraction.FUSED),
    "fast": Build(f"{NATIVE} -ffp-contract=fast", None),
    "strict": Build("-O2 -ffp-model=strict", Contraction.OFF),
}
DEVICE = {
    "O0": Build("-O0 -ffp-contract=off", Contraction.OFF),
    "O2": Build("-O2 -ffp-contract=off", Contraction.OFF),
    "fused": Build("-O3 -ffp-contract=on", Contraction.FUSED),
    "fast": Build("-O2", None),
}
FAST_MATH = {
    "O2": Build("-O2 -ffast-math", None, bounds.fast_math),
    "native": Build(f"{NATIVE} -ffast-math", None, bounds.fast_math),
}

GENERAL = "general"
KINDS = {
    GENERAL: Kind(Generator, HOST),
    "fusing": Kind(kinds.Fusing, {
        "fused": Build(
            f"{NATIVE} -mfma -ffp-contract=fast", Contraction.EITHER
        ),
    }),
    "sums": Kind(kinds.Sums, {
        "O2": Build("-O2 -fopenmp-simd", None, bounds.reordered_sum),
        "native": Build(f"{NATIVE} -fopenmp-simd", None, bounds.reordered_sum),
        "fast": Build("-O2 -ffast-math", None, bounds.reordered_sum),
    }),
    "fast-math": Kind(kinds.FastMath, FAST_MATH),
    "complex": Kind(kinds.Complex, FAST_MATH | {
        "exact": Build("-O2", None, bounds.fast_math),
    }),
    "calls": Kind(kinds.Calls, {"O2": HOST["O2"]}),
    "twins": Kind(kinds.Twins, {"O0": HOST["O0"], "O2": HOST["O2"]}),
    "classes": Kind(kinds.Classes, {
        "O2": Build("-O2 -ffast-math", Contraction.OFF),
    }),
}
