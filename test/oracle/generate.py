"""Writes a random program and its inputs from a seed."""

import random
from collections.abc import Callable, Iterator, Sequence

from tree import Negation, Node, Operation, Program

# Precision and greatest exponent, narrowest first.
FORMATS = {
    "f16": (11, 15), "f32": (24, 127), "f64": (53, 1023), "f80": (64, 16383)
}
SUFFIX = {"f32": "f", "f64": "", "f80": "l"}
VARIABLES = 3
STRAIGHT_EVERY = 4
OPERATORS = {"add": "+", "sub": "-", "mul": "*", "div": "/"}
RELATIONS = {
    "<": "less", "<=": "less_equal", ">": "greater", ">=": "greater_equal",
    "==": "equal_to", "!=": "not_equal_to",
}
UNARY = """sqrt sqrt sqrt exp exp log log exp2 expm1 log2 log10 log1p sin cos
    tan asin acos atan sinh cosh tanh acosh atanh cbrt floor rint erf erfc
    tgamma lgamma""".split()
BINARY = "pow pow atan2 hypot fmod remainder fdim".split()
LITERALS = "0.0 1.0 2.0 0.5 3.0 0.1 1e30 1e-30".split()
INTEGERS = ["int", "int", "unsigned", "long", "short"]


def extreme(rng: random.Random, type: str, nans: bool) -> str:
    """A value at or near an edge, in hexadecimal so that it reads exactly."""
    precision, top = FORMATS[type]
    zone, ones = top // 10, (1 << precision) - 1
    if rng.random() < 0.3:
        return rng.choice(["0", "0", "1", "inf"] + ["nan"] * nans)
    digits = rng.choice(
        [ones, ones // 2 + 1, ones // 2 + 2, rng.randint(ones // 2 + 1, ones)]
    )
    exponent = rng.choice([
        top, top - zone, top // 2, 0, -top // 2, 1 - top + zone, 1 - top,
        1 - top - rng.randrange(precision), rng.randint(-top, top),
        rng.choice([7, 15, 31, 32, 63]),
    ]) + rng.randint(-1, 1)
    exponent = min(exponent, top)
    lost = max(0, 1 - top - exponent)
    return f"{digits >> lost << lost:#x}p{exponent - precision + 1}"


def spell_inputs(
    rng: random.Random, lanes: int, types: list[str],
    draw: Callable[[str, int], str], signs: Sequence[str] = ("", "", "-"),
) -> str:
    """What Main.cpp reads. `draw` gives a magnitude for a type and a row."""
    words = [str(lanes)] + [str(rng.randrange(5)) for _ in range(lanes)]
    for type in FORMATS:
        for index in range(VARIABLES * lanes):
            word = draw(type, index // lanes) if type in types else "0"
            words.append(rng.choice(signs) + word)
    return " ".join(words)


def inputs(rng: random.Random, types: list[str]) -> str:
    lanes = rng.choice([1, 2, 5, 19, 37, 77])
    share = rng.choice([0.03, 0.2, 0.6])
    nans = rng.random() < 0.4
    # Values just above one cancel by about as many bits as may be lost.
    close = rng.random() < 0.2

    def draw(type: str, row: int) -> str:
        precision = FORMATS[type][0]
        if rng.random() < share:
            return extreme(rng, type, nans)
        if close:
            offset = rng.randrange(1 << (precision // 3 + 2))
            return f"{(1 << precision - 1) + offset:#x}p{1 - precision}"
        bits = rng.choice([2, precision])
        exponent = rng.randint(-2, 4) - bits
        return f"{rng.randrange(1, 1 << bits):#x}p{exponent}"

    return spell_inputs(rng, lanes, types, draw)


class Generator:
    def __init__(
        self, seed: int, types: list[str], device: bool, ids: Iterator[int]
    ) -> None:
        self.rng = random.Random(seed)
        self.name = f"program{seed}"
        self.device = device
        self.ids = ids
        self.types = self.rng.sample(
            types, min(len(types), self.rng.randint(1, 2))
        )
        # Library calls and inner loops keep the outer loop scalar.
        self.vectorises = not device and self.rng.random() < 0.5
        # Arithmetic alone, so that the PTX can be read as formulas.
        self.straight = device and seed % STRAIGHT_EVERY == 0
        self.helpers: list[tuple[str, str]] = []

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def variable(self, type: str) -> str:
        return f"{type}_{self.rng.randrange(VARIABLES)}"

    def operation(
        self, subject: tuple[str, str, str], oracle: str, *operands: Node,
        options: str = "",
    ) -> Operation:
        id = next(self.ids)
        form = (f"oracle::{oracle}({id}, {options}", ", ", ")")
        return Operation(id, subject, form, list(operands))

    def arithmetic(self, name: str, type: str, a: Node, b: Node) -> Operation:
        form = ("(", f"@{OPERATORS[name]} ", ")")
        node = self.operation(form, f"{name}<{type}>", a, b)
        node.name, node.type = name, type
        return node

    def operator(self, type: str) -> str:
        # A GPU divides halves by an approximation, which has no oracle.
        divides = not (self.device and type == "f16")
        return self.rng.choice(["add", "sub", "mul", "mul"] + ["div"] * divides)

    def spelling(self, name: str, type: str) -> tuple[str, str, str]:
        spelt = self.rng.choice([name + SUFFIX[type], "std::" + name])
        return f"@{spelt}(", ", ", ")"

    def call(self, name: str, type: str, *operands: Node) -> Operation:
        return self.operation(
            self.spelling(name, type), "call", *operands,
            options=f"{name}{SUFFIX[type]}, ",
        )

    def compare(self, relation: str, a: Node, b: Node) -> Node:
        is_exact = relation in ("==", "!=") and not (
            isinstance(b, str) and b.startswith(("0.0", "INFINITY"))
        )
        return self.operation(
            ("(", f"@{relation} ", ")"), "compare", a, b,
            options=f"std::{RELATIONS[relation]}<>(), {int(is_exact)}, ",
        )

    def cast(self, integer: str, operand: Node) -> Node:
        form = (f"@({integer})(", "", ")")
        return self.operation(form, f"cast<{integer}>", operand)

    def operand(self, type: str, depth: int) -> Node:
        """An expression or a literal. No operation gets literals alone."""
        if type != "f16" and self.chance(0.15):
            return self.rng.choice(LITERALS) + SUFFIX[type]
        return self.expression(type, depth)

    def condition(self, depth: int) -> Node:
        type = self.rng.choice(self.types)
        x = self.variable(type)
        relation = self.rng.choice(list(RELATIONS))
        if self.chance(0.1):
            tests = [f"({x} != {x})", f"({x} == {x})", "(Lane & 1)"]
            tests += [f"std::isnan({x})"] * (type != "f16")
            return self.rng.choice(tests)
        if self.chance(0.15):
            a, b = self.condition(depth - 1), self.condition(0)
            return ["(", a, self.rng.choice([" && ", " || !"]), b, ")"]
        if type != "f16" and self.chance(0.1):
            return self.compare(relation, x, "INFINITY")
        a, b = self.expression(type, depth), self.operand(type, 0)
        return self.compare(relation, a, b) if a != b else "(Lane & 2)"

    def guarded(self, type: str, depth: int) -> Node:
        """An operation that is safe only where its guard holds."""
        x, zero = self.variable(type), "0.0" + SUFFIX[type]
        if self.chance(0.6):
            guard = self.compare("!=", x, zero)
            safe = self.arithmetic("div", type, self.operand(type, depth), x)
        else:
            guard = self.compare(">", x, zero)
            name = "sqrt" if self.vectorises or self.chance(0.5) else "log"
            safe = self.call(name, type, x)
        return ["(", guard, " ? ", safe, " : ", self.operand(type, 0), ")"]

    def converted(self, type: str, depth: int) -> Node:
        source = self.rng.choice([t for t in self.types if t != type])
        operand = self.expression(source, depth)
        if FORMATS[source] > FORMATS[type]:
            form = (f"@({type})(", "", ")")
            return self.operation(form, f"narrow<{type}>", operand)
        # __half converts to float alone.
        return [f"({type})", "(f32)" * (source == "f16"), "(", operand, ")"]

    def extremum(self, type: str, depth: int) -> Node:
        a, b = self.expression(type, depth), self.operand(type, 0)
        name = self.rng.choice(["fmin", "fmax", "min", "max"])
        if name in ("min", "max"):
            return self.operation((f"@std::{name}(", ", ", ")"), name, a, b)
        # Either zero may win over the other, so its sign must not matter.
        node = self.operation(self.spelling(name, type), name, a, b)
        return ["std::fabs(", node, ")"]

    def library(self, type: str, depth: int) -> Node:
        a = self.expression(type, depth)
        if self.chance(0.6 if self.vectorises else 0.15):
            b, c = self.operand(type, 0), self.operand(type, depth)
            return self.call("fma", type, a, b, c)
        if self.vectorises:
            return self.call("sqrt", type, a)
        if self.chance(0.3):
            name = self.rng.choice(BINARY)
            return self.call(name, type, a, self.operand(type, 0))
        name = self.rng.choice(UNARY)
        # The CPU device computes lgammaf in double, and so rounds otherwise.
        if self.device and type == "f32" and name == "lgamma":
            name = "tgamma"
        return self.call(name, type, a)

    def expression(self, type: str, depth: int) -> Node:
        if depth <= 0 or self.chance(0.15):
            return self.variable(type)
        depth -= 1
        helpers = [name for name, result in self.helpers if result == type]
        if helpers and self.chance(0.15):
            return f"{self.rng.choice(helpers)}({self.variables('{x}')}, Lane)"
        if len(self.types) > 1 and self.chance(0.15):
            return self.converted(type, depth)
        if not self.straight and self.chance(0.1):
            a, b = self.expression(type, depth), self.operand(type, depth)
            return ["(", self.condition(depth), " ? ", a, " : ", b, ")"]
        if not self.straight and type != "f16" and self.chance(0.35):
            kinds = [self.guarded, self.extremum, self.library, self.library]
            return self.rng.choice(kinds)(type, depth)
        pair = [self.expression(type, depth), self.operand(type, depth)]
        self.rng.shuffle(pair)
        node = self.arithmetic(self.operator(type), type, *pair)
        return Negation(node) if self.chance(0.1) else node

    def update(self, target: str, type: str) -> Node:
        """A compound assignment, which the oracle spells out."""
        name = self.operator(type)
        node = self.arithmetic(name, type, target, self.operand(type, 2))
        node.subject = ("", f"@{OPERATORS[name]}= ", "")
        return [f"UPDATE({target}) ", node, ";\n"]

    def conversion(self, type: str) -> Node:
        integer = self.rng.choice(INTEGERS)
        if type == "f16" or self.chance(0.5):
            node = self.cast(integer, self.expression(type, 1))
            return ["D->Unspecified[Lane] = ", node, ";\n"]
        x = self.variable(type)
        above = self.compare(">", x, "-1.0" + SUFFIX[type])
        below = self.compare("<", x, "32768.0" + SUFFIX[type])
        return ["D->Integers[Lane] += ", above, " && ", below, " ? ",
                self.cast(integer, x), " : 7;\n"]

    def loop(self, depth: int) -> Node:
        trips = self.rng.choice(["2", "4", "D->Trips[Lane]"])
        body = self.statements(2, depth)
        if self.chance(0.3):
            body += ["if (", self.condition(1), ") break;\n"]
        return [f"for (int K = 0; K < {trips}; ++K) {{\n", body, "}\n"]

    def statement(self, depth: int) -> Node:
        type = self.rng.choice(self.types)
        if depth and self.chance(0.25):
            parts = ["if (", self.condition(1), ") {\n"]
            parts += self.statements(2, depth - 1)
            if self.chance(0.5):
                parts += ["} else {\n", *self.statements(2, depth - 1)]
            return parts + ["}\n"]
        if depth and not self.vectorises and self.chance(0.2):
            return self.loop(depth - 1)
        if self.chance(0.12):
            return self.conversion(type)
        return self.assignment(type)

    def assignment(self, type: str) -> Node:
        target = self.variable(type)
        if self.chance(0.1):
            # On the host, all lanes may add to one place.
            lane = "Lane" if self.device or self.chance(0.5) else "0"
            target = f"D->Of{type[1:]}.Out[{VARIABLES}][{lane}]"
        if self.chance(0.35):
            return self.update(target, type)
        value = self.expression(type, self.rng.randint(1, 3))
        return [f"{target} = ", value, ";\n"]

    def statements(self, most: int, depth: int) -> list[Node]:
        count = self.rng.randint((most + 1) // 2, most)
        return [self.statement(depth) for _ in range(count)]

    def variables(self, form: str, between: str = ", ") -> str:
        return between.join(
            form.format(type=type, x=f"{type}_{n}", of=f"D->Of{type[1:]}", n=n)
            for type in self.types for n in range(VARIABLES)
        )

    def helper(self) -> Node:
        name = f"{self.name}_helper{len(self.helpers)}"
        type = self.rng.choice(self.types)
        parts: list[Node] = ["static FUNCTION "]
        if not self.vectorises and self.chance(0.4):
            parts.append("__attribute__((noinline)) ")
        parts.append(f"{type} {name}({self.variables('{type} {x}')}")
        parts.append(", int Lane) {\n")
        if self.chance(0.4):
            parts += ["if (", self.condition(1), ") return "]
            parts += [self.expression(type, 1), ";\n"]
        parts += ["return ", self.expression(type, 2), ";\n}\n"]
        self.helpers.append((name, type))
        return parts

    def program(self) -> Program:
        if self.straight:
            body = []
            types = self.rng.choices(self.types, k=12)
            statements = [self.assignment(type) for type in types]
        else:
            body = [self.helper() for _ in range(self.rng.randint(0, 2))]
            statements = self.statements(6, 2)
        body += [
            f"KERNEL void {self.name}(Data *__restrict D) {{\n",
            "FOR_EACH_LANE {\n",
            self.variables("{type} {x} = {of}.In[{n}][Lane];\n", ""),
            statements,
            self.variables("{of}.Out[{n}][Lane] = {x};\n", ""),
            "}\n}\n",
        ]
        return Program(body, inputs(self.rng, self.types), self.straight)
