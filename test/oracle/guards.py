"""Writes random functions in which guards, loops and calls come between
products and their sums."""

import random

INPUTS = 24
OUTPUTS = 48
MOST_ITERATIONS = 19

PRELUDE = """\
#ifdef __CUDA__
#define HELPER __device__ inline
#define ENTRY extern "C" __global__
#define NOTE(x) asm volatile("" ::"r"(x) : "memory")
#else
#define HELPER inline
#define ENTRY extern "C" __attribute__((noinline))
#define NOTE(x) note(x)
void note(int);
#endif
template <class T> HELPER T times(T a, T b) { return a * b; }
template <class T> HELPER T plus(T a, T b) { return a + b; }
template <class T> HELPER T guarded(T a, T b, T c) {
  T p = a * b;
  if (c * 2 > 1)
    return p - c;
  return c;
}
"""


class Function:
    """`void fSEED(const T *in, T *out, int n)`, with n up to MOST_ITERATIONS.

    It reads INPUTS + MOST_ITERATIONS numbers, and may write OUTPUTS.
    """

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.name = f"f{seed}"
        self.type = self.random.choice(["float", "double"])
        self.variables = [f"v{i}" for i in range(5)]
        self.products: list[str] = []
        self.counters: list[str] = []
        self.names = 0
        restrict = self.random.choice(["", "__restrict "])
        lines = [f"T v{i} = in[{i}];" for i in range(5)]
        lines += self.block(0, self.random.randint(3, 8))
        lines += [
            f"out[{i}] = {v};" for i, v in enumerate(self.variables)
            if self.random.random() < 0.7
        ]
        body = "".join(f"  {line}\n" for line in lines)
        self.text = (
            f"ENTRY void {self.name}(const {self.type} *{restrict}in, "
            f"{self.type} *{restrict}out, int n) {{\n"
            f"  using T = {self.type};\n{body}}}\n"
        )

    def fresh(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def index(self, limit: int) -> str:
        if self.counters and self.random.random() < 0.8:
            base = self.random.randrange(limit - MOST_ITERATIONS)
            return f"{base} + {self.counters[-1]}"
        return str(self.random.randrange(limit))

    def load(self) -> str:
        return f"in[{self.index(INPUTS + MOST_ITERATIONS)}]"

    def store(self, value: str) -> str:
        return f"out[{self.index(OUTPUTS)}] = {value};"

    def value(self) -> str:
        chance = self.random.random()
        if chance < 0.55:
            return self.random.choice(self.variables)
        if chance < 0.92:
            return self.load()
        return f"T({self.random.choice([0.3, -0.7, 1.1, 2, 0])})"

    def product(self) -> str:
        # One factor is an input, so that no loop makes a value overflow.
        a, b = self.random.sample([self.value(), self.load()], 2)
        return self.random.choices(
            [f"{a} * {b}", f"-{a} * {b}", f"-({a} * {b})", f"times({a}, {b})",
             f"T({a} * 0.75)", f"{a} / 4",
             f"T(__builtin_pow({self.load()}, 2))"],
            [8, 1, 1, 2, 1, 0.3, 0.3],
        )[0]

    def term(self) -> str:
        chance = self.random.random()
        if self.products and chance < 0.75:
            return self.random.choice(self.products[-3:])
        if chance < 0.9:
            return self.product()
        return f"({self.condition()} ? {self.term()} : {self.value()})"

    def sum(self) -> str:
        other = self.term() if self.random.random() < 0.25 else self.value()
        a, b = self.random.sample([self.term(), other], 2)
        return self.random.choices(
            [f"{a} + {b}", f"{a} - {b}", f"plus({a}, {b})",
             f"T({self.term()} - 0.5)"],
            [3, 3, 1, 1],
        )[0]

    def condition(self) -> str:
        x, y = self.value(), self.load()
        return self.random.choice([
            f"{x} > 0", f"!({y} > 0)", f"{y} * 2 > 1", f"{x} < {y}",
            f"{y} == 2", f"{x} / {y} > -1", f"{y} + {x} > -1", "n > 3",
            "n & 1", f"{y} > -1 && {x} < 1",
        ])

    def block(self, depth: int, length: int) -> list[str]:
        known = len(self.products)
        lines = [line for _ in range(length) for line in self.statement(depth)]
        del self.products[known:]
        return lines

    def nested(self, head: str, depth: int) -> list[str]:
        body = self.block(depth + 1, self.random.randint(1, 3))
        return [f"{head} {{", *(f"  {line}" for line in body), "}"]

    def loop(self, depth: int) -> list[str]:
        i = self.fresh("i")
        self.counters.append(i)
        bound = self.random.choice(["n", "n", "2", "3", "4", "8"])
        lines = self.nested(f"for (int {i} = 0; {i} < {bound}; ++{i})", depth)
        self.counters.pop()
        return lines

    def lanes(self) -> list[str]:
        """Neighbouring sums, which may be packed into a vector."""
        a, b, c, to = (self.random.randrange(INPUTS) for _ in range(4))
        signs = self.random.choice(["++", "-+", "++++", "-+-+"])
        names = [self.fresh("p") for _ in signs]
        self.products += self.random.sample(names, self.random.randint(0, 1))
        lines = [
            f"T {p} = in[{a + k}] * in[{b + k}];" for k, p in enumerate(names)
        ]
        return lines + [
            f"out[{to + k}] = {p} {sign} in[{c + k}];"
            for k, (p, sign) in enumerate(zip(names, signs))
        ]

    def statement(self, depth: int) -> list[str]:
        variable = self.random.choice(self.variables)
        kinds = {
            "product": 6 if self.products else 20, "sum": 6, "store sum": 4,
            "store": 2, "return": 2, "note": 1, "set product": 1, "call": 1,
            "lanes": 0.5, "if": 5 * (depth < 4),
            "loop": 1.5 * (depth < 3 and not self.counters),
        }
        kind = self.random.choices(list(kinds), list(kinds.values()))[0]
        if kind == "product":
            line = f"T {(name := self.fresh('p'))} = {self.product()};"
            self.products.append(name)
            return [line]
        if kind == "if":
            lines = self.nested(f"if ({self.condition()})", depth)
            if self.random.random() < 0.3:
                lines += self.nested("else", depth)
            return lines
        if kind == "return":
            result = self.store(self.random.choice([self.value, self.sum])())
            return [f"if ({self.condition()}) {{ {result} return; }}"]
        if kind in ("loop", "lanes"):
            return self.loop(depth) if kind == "loop" else self.lanes()
        if kind == "call":
            arguments = f"{self.value()}, {self.load()}, {self.value()}"
            return [f"{variable} = guarded({arguments});"]
        return [{
            "sum": f"{variable} = {self.sum()};",
            "store sum": self.store(self.sum()),
            "store": self.store(self.value()),
            "note": "NOTE(n);",
            "set product": f"{variable} = {self.term()};",
        }[kind]]
