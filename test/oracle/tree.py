"""A generated program as a tree, and its two spellings.

The subject is ordinary C++, with each operation at the start of a line of its
own, so that a finding's line names one operation. In the oracle's spelling
each operation is a call into Inputs/Oracle.h.
"""

import enum
from dataclasses import dataclass, field
from typing import Union

Node = Union[str, "Operation", "Negation", list["Node"]]


@dataclass
class Operation:
    id: int
    # Each is the text before the operands, between them and after them. In
    # the subject, @ stands where the compiler places the operation.
    subject: tuple[str, str, str]
    oracle: tuple[str, str, str]
    operands: list[Node]
    # Set for add, sub and mul, which the compiler may contract.
    name: str = ""
    type: str = ""


@dataclass
class Negation:
    operand: Node


@dataclass
class Program:
    body: list[Node] = field(default_factory=list)
    stdin: str = ""
    is_straight: bool = False


class Contraction(enum.Enum):
    """What becomes of `a*b + c` within one expression."""

    OFF = enum.auto()
    SEPARATE = enum.auto()
    FUSED = enum.auto()
    # Each in turn, as the oracle's environment chooses.
    EITHER = enum.auto()


def join(form: tuple[str, str, str], operands: list[str]) -> str:
    return form[0] + form[1].join(operands) + form[2]


def subject(node: Node) -> str:
    if isinstance(node, Operation):
        text = join(node.subject, [subject(x) for x in node.operands])
        return text.replace("@", f"\n    /*{node.id}*/ ")
    if isinstance(node, Negation):
        return f"(-{subject(node.operand)})"
    return node if isinstance(node, str) else "".join(map(subject, node))


def as_product(node: Node) -> tuple[Operation, bool] | None:
    """A product, and whether it is negated."""
    negated = isinstance(node, Negation)
    inner = node.operand if isinstance(node, Negation) else node
    if isinstance(inner, Operation) and inner.name == "mul":
        return inner, negated
    return None


def contracted(total: Operation, mode: Contraction) -> str | None:
    """Clang contracts the left operand if it is a product, else the right."""
    for side in 0, 1:
        if found := as_product(total.operands[side]):
            break
    else:
        return None
    product, negated = found
    a, b = (oracle(x, mode) for x in product.operands)
    c = oracle(total.operands[1 - side], mode)
    if negated != (total.name == "sub" and side == 1):
        a = f"-({a})"
    if total.name == "sub" and side == 0:
        c = f"-({c})"
    fuses = mode is Contraction.FUSED and total.type in ("f32", "f64")
    name = "either" if mode is Contraction.EITHER else "separate"
    call = f"oracle::{'fused' if fuses else name}<{total.type}>"
    call += f"({product.id}, {total.id}, {a}, {b}, "
    # An addend on the left is still evaluated first.
    return f"({{ auto C = {c}; {call}C); }})" if side else f"{call}{c})"


def oracle(node: Node, mode: Contraction) -> str:
    if isinstance(node, Operation):
        if mode is not Contraction.OFF and node.name in ("add", "sub"):
            if text := contracted(node, mode):
                return text
        return join(node.oracle, [oracle(x, mode) for x in node.operands])
    if isinstance(node, Negation):
        return f"(-{oracle(node.operand, mode)})"
    if isinstance(node, str):
        return node
    return "".join(oracle(x, mode) for x in node)
