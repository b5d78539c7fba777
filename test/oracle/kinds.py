"""Small programs of special kinds, each aimed at one part of the passes."""

from collections.abc import Iterator

from generate import FORMATS, SUFFIX, Generator, extreme, spell_inputs
from tree import Node, Program

# Enough for the widest vector loop, and for what is left after it.
LANES = [3, 19, 64, 77, 80]


class Small(Generator):
    """A program of one type, whose inputs are NaN only if `nans` is set."""

    signs = ["", "", "-"]

    def __init__(
        self, seed: int, types: list[str], device: bool, ids: Iterator[int]
    ) -> None:
        super().__init__(seed, types, device, ids)
        self.type = self.types[0]
        self.types = [self.type]
        self.of = f"D->Of{self.type[1:]}"
        self.share = self.rng.choice([0, 0.03, 0.2, 0.6])
        self.nans = self.chance(0.2)
        self.specials = self.rng.choice([["0"], ["0", "inf"]])

    def moderate(self) -> str:
        precision = FORMATS[self.type][0]
        digits = self.rng.randrange(1 << precision - 1, 1 << precision)
        return f"{digits:#x}p{self.rng.randint(-2, 3) - precision}"

    def value(self, row: int) -> str:
        """None is subnormal, since -ffast-math flushes those."""
        if not self.chance(self.share):
            return self.moderate()
        top = f"0x1.8p{FORMATS[self.type][1]}"
        return self.rng.choice(
            [top] * 3 + self.specials + ["nan"] * self.nans
        )

    def inputs(self) -> str:
        return spell_inputs(
            self.rng, self.rng.choice(LANES), self.types,
            lambda _, row: self.value(row), self.signs,
        )

    def kernel(self, before: Node, body: Node, after: Node = "") -> Node:
        return [
            f"void {self.name}(Data *__restrict D) {{\n", before, "{\n",
            self.variables("{type} {x} = {of}.In[{n}][Lane];\n", ""),
            body, "}\n", after, "}\n",
        ]


class Fusing(Small):
    """Each product is an operand of its own sum, or of no sum at all. So the
    oracle can try each choice of what is fused."""

    def value(self, row: int) -> str:
        if self.chance(self.share):
            return extreme(self.rng, self.type, self.nans)
        return self.moderate()

    def expression(self, type: str, depth: int) -> Node:
        if depth <= 0 or self.chance(0.2):
            return self.variable(type)
        product = self.arithmetic(
            "mul", type, self.expression(type, depth - 1), self.variable(type)
        )
        pair = [product, self.expression(type, depth - 1)]
        self.rng.shuffle(pair)
        name = self.rng.choice(["add", "add", "sub", "sub", "div"])
        return self.arithmetic(name, type, *pair)

    def assignment(self, type: str) -> Node:
        return [f"{self.variable(type)} = ", self.expression(type, 2), ";\n"]

    def program(self) -> Program:
        body = [self.assignment(self.type)]
        if self.chance(0.5):
            body += ["if (", self.condition(1), ")\n"]
            body += [self.assignment(self.type)]
        body.append(self.variables("{of}.Out[{n}][Lane] = {x};\n", ""))
        return Program([self.kernel("FOR_EACH_LANE ", body)], self.inputs())


class Sums(Small):
    """One reduction, whose terms raise no error themselves."""

    signs = [""]
    cancels = False
    owed = ""

    def value(self, row: int) -> str:
        """Where each term is followed by its negative, only another order than
        the source's can overflow."""
        if row == 2:
            return "1"
        if self.owed:
            value, self.owed = self.owed, ""
            return value
        signs = self.rng.sample("+-", 2)
        size = super().value(row)
        self.owed = (signs[1] + size) * self.cancels
        return signs[0] + size

    def program(self) -> Program:
        type = self.type
        self.cancels = self.chance(0.6)
        x, y, weight = (f"{type}_{n}" for n in range(3))
        body: list[Node] = [self.rng.choice([
            "", "", "", "D->Integers[Lane] = Lane;\n", "if (D->Trips[Lane])\n",
            "if (Lane % 3 != 1)\n",
            "D->Integers[Lane] = Lane;\nif (D->Integers[Lane])\n",
        ])]
        for _ in range(self.rng.choice([1, 1, 2])):
            term = self.rng.choice([x, y, f"std::fabs({x})", f"{y} * {weight}"])
            sign = self.rng.choice("++-")
            node = self.operation((f"@Sum {sign}= ", "", ""), "term", term)
            body += [node, ";\n"]
        before = (
            f"{type} Sum = 0;\nint Lanes = D->Lanes;\n"
            "#pragma omp simd reduction(+ : Sum)\n"
            "for (int Lane = 0; Lane < Lanes; ++Lane) "
        )
        after = f"{self.of}.Out[0][0] = Sum;\n"
        return Program([self.kernel(before, body, after)], self.inputs())


class FastMath(Small):
    """Arithmetic in a function that is not inlined, with parts that the SLP
    vectoriser can pair."""

    def expression(self, type: str, depth: int) -> Node:
        if depth <= 0 or self.chance(0.1):
            return self.variable(type)
        if self.chance(0.1):
            a = self.expression(type, depth - 1)
            return self.call("sqrt", type, ["std::fabs(", a, ")"])
        pair = [self.expression(type, depth - 1), self.operand(type, depth - 1)]
        self.rng.shuffle(pair)
        return self.arithmetic(self.operator(type), type, *pair)

    def operand(self, type: str, depth: int) -> Node:
        if self.chance(0.1):
            return self.rng.choice(["2.0", "0.1"]) + SUFFIX[type]
        return self.expression(type, depth)

    def results(self) -> Node:
        return [
            [f"Out[{n}] = ", self.expression(self.type, 3), ";\n"]
            for n in range(2)
        ]

    def program(self) -> Program:
        helper = [
            f"__attribute__((noinline)) void {self.name}_helper(",
            self.variables("{type} {x}"), f", {self.type} *Out) {{\n",
            self.results(), "}\n",
        ]
        body: Node = [
            f"{self.type} Out[2] = {{}};\n",
            f"{self.name}_helper({self.variables('{x}')}, Out);\n",
            [f"{self.of}.Out[{n}][Lane] = Out[{n}];\n" for n in range(2)],
        ]
        return Program(
            [helper, self.kernel("FOR_EACH_LANE ", body)], self.inputs()
        )


class Complex(FastMath):
    """The same with C's or C++'s complex numbers. The oracle computes these
    as they are written, and has only the flags that they leave."""

    def number(self, depth: int) -> str:
        if depth <= 0 or self.chance(0.15):
            return self.rng.choice("ABC")
        a, b = self.number(depth - 1), self.number(depth - 1)
        if self.chance(0.15):
            b = self.variable(self.type)
        # A difference of equal terms may or may not be exactly zero.
        return f"({a} {self.rng.choice('+**//' + '-' * (a != b))} {b})"

    def results(self) -> Node:
        is_cpp = self.chance(0.6)
        type = f"std::complex<{self.type}>" if is_cpp else f"Pair{self.type}"
        part = "Z.{}()" if is_cpp else "__{}__ Z"
        parts = [part.format("real"), part.format("imag")]
        kept = self.rng.choice([[0], [1], [0, 1]])
        return [
            [f"{type} {name}{{{self.type}_{n}, {self.type}_{(n + 1) % 3}}};\n"
             for n, name in enumerate("ABC")],
            f"{type} Z = {self.number(self.rng.randint(1, 2))};\n",
            [f"Out[{n}] = {parts[n]};\n" for n in kept],
        ]


class Calls(Small):
    """A loop that writes no memory but errno, and so may be run again."""

    # Few are negative, so that errno changes in the middle of the loop.
    signs = [""] * 30 + ["-"]

    def callee(self) -> Node:
        """It has one call and no library call, so its attribute is true and the
        optimiser keeps each call."""
        type, name = self.type, f"{self.name}_helper"
        claim = self.rng.choice(["", "const, ", "pure, "])
        value = self.arithmetic(
            self.operator(type), type, *self.rng.sample(["A", "B"], 2)
        )
        self.helpers.append((name, type))
        return [
            f"__attribute__(({claim}noinline)) {type} {name}({type} A, ",
            f"{type} B) {{\nreturn ", value, ";\n}\n",
        ]

    def term(self, kind: str) -> Node:
        type = self.type
        x, y = self.variable(type), self.variable(type)
        if kind == "callee":
            return f"{self.helpers[0][0]}({x}, {y})"
        if kind == "errno":
            weight = f"(errno ? ({type})0 : ({type})2)"
            return self.arithmetic("div", type, x, weight)
        if kind == "library":
            name = self.rng.choice(["sqrt", "sqrt", "log", "exp"])
            return self.call(name, type, x)
        return self.arithmetic("div", type, x, y)

    def program(self) -> Program:
        kinds = self.rng.choice([
            ["callee"], ["callee", "plain"], ["callee", "library"],
            ["errno", "library"], ["errno", "library", "plain"],
        ])
        self.rng.shuffle(kinds)
        callee = self.callee() if "callee" in kinds else ""
        body: Node = [
            [f"{{ {self.type} Term = ", self.term(kind), ";\nSum = ",
             self.arithmetic("add", self.type, "Sum", "Term"), "; }\n"]
            for kind in kinds
        ]
        before = f"{self.type} Sum = 0;\nFOR_EACH_LANE "
        after = f"{self.of}.Out[0][0] = Sum;\n"
        return Program(
            [callee, self.kernel(before, body, after)], self.inputs()
        )


class Twins(Small):
    """Comparisons whose sides are spelled alike."""

    def side(self, is_test: bool) -> str:
        if is_test:
            return self.rng.choice([
                "peek(Row, &I)", "Row[I]", "Stream[I]", "unseenPeek(Row, &I)",
            ])
        return self.rng.choice([
            "take(Row, &I)", "Stream.next()", "*placeOf(Row, I)",
        ])

    def program(self) -> Program:
        body: list[Node] = [
            f"{self.type} Row[] = {{{self.variables('{x}')}}};\n"
        ]
        for _ in range(3):
            is_test = self.chance(0.4)
            side, relation = self.side(is_test), self.rng.choice(["==", "!="])
            body += [
                f"{{ int I = Lane & 1; Reader<{self.type}> Stream{{Row, I}};\n",
                "D->Integers[Lane] += D->Integers[Lane] + ",
                f"({side} {relation} {side})" if is_test
                else self.compare(relation, side, side),
                "; }\n",
            ]
        self.share, self.nans = 0.6, True
        return Program([self.kernel("FOR_EACH_LANE ", body)], self.inputs())


class Classes(Small):
    """Tests for NaN and infinity, in a file that has no operation."""

    def program(self) -> Program:
        tests = ["std::isnan({0})", "std::isinf({0})", "std::isfinite({0})",
                 "({0} != {0})", "(std::fpclassify({0}) == FP_NAN)"]
        body: Node = [
            f"D->Integers[Lane] |= {test.format(self.variable(self.type))}"
            f" << {bit};\n"
            for bit, test in enumerate(self.rng.sample(tests, 2))
        ]
        self.share, self.nans = 0.6, True
        return Program([self.kernel("FOR_EACH_LANE ", body)], self.inputs())
