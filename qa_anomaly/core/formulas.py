"""Formulas of derived characteristics: arithmetic on named readings, and nothing else."""

import ast
import operator
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import reduce
from typing import Any

import numpy as np

from qa_anomaly.errors import InputError
from qa_anomaly.stats.arrays import Floats

_LONGEST = 500
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]{1,3})?"
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_ON_ARRAYS: dict[str, Callable[..., Any]] = {
    "abs": np.abs,
    "sqrt": np.sqrt,
    "log": np.log,
    "min": lambda *columns: reduce(np.minimum, columns),
    "max": lambda *columns: reduce(np.maximum, columns),
}
_ON_DECIMALS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "sqrt": Decimal.sqrt,
    "log": Decimal.ln,
    "min": min,
    "max": max,
}


@dataclass(frozen=True)
class Formula:
    """A checked expression tree whose leaves `_0`, `_1`... stand for `operands`: names, and numbers."""

    shape: str  # the expression that `tree` was parsed from
    tree: ast.expr
    operands: tuple[str | Decimal, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each for each in self.operands if isinstance(each, str)))

    def on_columns(self, columns: Mapping[str, Floats]) -> Floats:
        """NaN where a reading is missing or the formula is undefined."""
        leaves = [columns[each] if isinstance(each, str) else np.float64(each) for each in self.operands]
        with np.errstate(all="ignore"):
            return np.asarray(_evaluate(self.tree, leaves, _ON_ARRAYS, lambda x: np.where(np.isfinite(x), x, np.nan)))

    def on_decimals(self, readings: Mapping[str, Decimal]) -> Decimal:
        """The exact result, for a comparison with a limit. Raises `ArithmeticError` where it is undefined."""
        leaves = [readings[each] if isinstance(each, str) else each for each in self.operands]
        return Decimal(_evaluate(self.tree, leaves, _ON_DECIMALS, lambda x: x))


def parse_formula(text: str, names: Iterable[str]) -> Formula:
    """Names may hold spaces and symbols: the longest one that fits is taken, and [brackets] settle any doubt."""
    if len(text) > _LONGEST:
        raise InputError(f"A formula can have at most {_LONGEST} characters. Build it from several shorter ones.")
    known = sorted(names, key=len, reverse=True)
    operands: list[str | Decimal] = []
    tokens, rest = [], text.strip()
    while rest:
        token, length = _next_token(rest, known, operands)
        tokens.append(token)
        rest = rest[length:].lstrip()
    try:
        tree = ast.parse(" ".join(tokens), mode="eval").body
    except SyntaxError:
        tree = None
    if tree is None or not _is_arithmetic(tree):
        raise InputError(f"The formula '{text}' is not complete. Check its brackets and operators.")
    formula = Formula(" ".join(tokens), tree, tuple(operands))
    if not formula.names:
        raise InputError(f"The formula '{text}' must use at least one characteristic.")
    return formula


def _next_token(rest: str, names: list[str], operands: list[str | Decimal]) -> tuple[str, int]:
    def operand(value: str | Decimal, length: int) -> tuple[str, int]:
        operands.append(value)
        return f"_{len(operands) - 1}", length

    lowered = rest.lower()
    for name in names:
        if lowered.startswith(f"[{name.lower()}]"):
            return operand(name, len(name) + 2)
        ends_here = not rest[len(name) : len(name) + 1].isalnum()
        if ends_here and lowered.startswith(name.lower()) and not re.fullmatch(_NUMBER, name):
            return operand(name, len(name))
    if function := re.match(rf"({'|'.join(_ON_ARRAYS)})\s*(?=\()", lowered):
        return function[1], function.end()
    if number := re.match(_NUMBER, lowered):
        return operand(Decimal(number[0]), number.end())
    if symbol := re.match(r"\*\*|[-+*/^(),]", rest):
        return symbol[0].replace("^", "**"), symbol.end()
    word = re.split(r"[-+*/^(),]", rest)[0].strip()
    raise InputError(f"'{word}' in the formula is no characteristic, number or function (abs, sqrt, log, min, max).")


def _is_arithmetic(node: ast.expr, depth: int = 0) -> bool:
    match node:
        case ast.Name(id=name):
            return name.startswith("_")
        case ast.BinOp(left=left, right=right):
            children = [left, right]
        case ast.UnaryOp(operand=operand):
            children = [operand]
        case ast.Call(func=ast.Name(id=name), args=children, keywords=[]) if name in _ON_ARRAYS and children:
            if (len(children) > 1) != (name in ("min", "max")):
                return False
        case _:
            return False
    return depth < 100 and all(_is_arithmetic(child, depth + 1) for child in children)


def _evaluate(
    tree: ast.expr, leaves: list[Any], functions: Mapping[str, Callable[..., Any]], defined: Callable[[Any], Any]
) -> Any:
    """`defined` sees every step, so that min(a / 0, b) cannot hide a division by zero."""

    def value(node: ast.expr) -> Any:
        match node:
            case ast.Name(id=name):
                return leaves[int(name[1:])]
            case ast.BinOp(left=left, op=op, right=right):
                return defined(_OPERATORS[type(op)](value(left), value(right)))
            case ast.UnaryOp(op=sign, operand=operand):
                return _OPERATORS[type(sign)](value(operand))
            case ast.Call(func=ast.Name(id=name), args=arguments):
                return defined(functions[name](*map(value, arguments)))
        raise AssertionError(node)

    return value(tree)
