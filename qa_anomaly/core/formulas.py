"""Formulas of derived characteristics: arithmetic on named readings, and nothing else."""

import ast
import operator
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import partial, reduce
from typing import Any

import numpy as np

from qa_anomaly.errors import InputError
from qa_anomaly.stats.arrays import Floats

_LONGEST = 500
_LARGEST = 1e100  # as for a reading: squares stay finite
_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,3})?")
_SYMBOL = re.compile(r"\*\*|[-+*/^(),−×÷]")
_IN_PYTHON = str.maketrans({"^": "**", "−": "-", "×": "*", "÷": "/"})
_PLAIN_NAME = re.compile(r"[^\W\d][\w ]*")
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: lambda a, b: a**b + 0 * (a + b),  # the second term keeps a gap: NaN^0 and 1^NaN are 1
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

    shape: str  # the expression with placeholders, from which `tree` was parsed
    tree: ast.expr
    operands: tuple[str | Decimal, ...]
    between: tuple[str, ...]  # the text as it was typed: before, between and after the names

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each for each in self.operands if isinstance(each, str)))

    def spelled(self, name_today: Callable[[str], str]) -> str:
        """Return the formula's text with the current names, in brackets where they contain symbols."""
        names = [name_today(each) for each in self.operands if isinstance(each, str)]
        written = [name if _PLAIN_NAME.fullmatch(name) else f"[{name}]" for name in names]
        return "".join(text + name for text, name in zip(self.between, [*written, ""], strict=True))

    def on_columns(self, columns: Mapping[str, Floats]) -> Floats:
        """Evaluate on (n,) columns. The result is NaN where a reading is missing or the formula is undefined."""
        leaves = [columns[each] if isinstance(each, str) else np.float64(each) for each in self.operands]
        with np.errstate(all="ignore"):
            return np.asarray(_evaluate(self.tree, leaves, _ON_ARRAYS, _finite_floats))

    def on_decimals(self, readings: Mapping[str, Decimal]) -> Decimal:
        """Evaluate exactly, for comparison with a limit. Raise `ArithmeticError` where the formula is undefined."""
        leaves = [readings[each] if isinstance(each, str) else each for each in self.operands]
        return Decimal(_evaluate(self.tree, leaves, _ON_DECIMALS, _finite_decimal))


class FormulaParser:
    """Parses formulas. Names may contain spaces and symbols, so the longest match wins unless [brackets] are used."""

    def __init__(self, measured: Iterable[str], derived: Iterable[str] = ()) -> None:
        derived = list(derived)
        self._names = {name.lower(): name for name in (*measured, *derived)}
        self._lengths = sorted({len(name) for name in self._names.values()}, reverse=True)
        self._like_formulas = frozenset(name for name in derived if _SYMBOL.search(name))

    def parse(self, text: str) -> Formula:
        if len(text) > _LONGEST:
            raise InputError(f"A formula can have at most {_LONGEST} characters. Build it from several shorter ones.")
        try:  # a / b^2 must not become the square of a characteristic that is named after its formula, a / b
            return self._parse(text.strip(), bracketed_only=self._like_formulas)
        except InputError:
            return self._parse(text.strip(), bracketed_only=frozenset())

    def _parse(self, text: str, bracketed_only: frozenset[str]) -> Formula:
        operands: list[str | Decimal] = []
        tokens, between, rest = [], [""], text
        while rest:
            name, length = self._name_at(rest, bracketed_only)
            token, length = (name, length) if name else _token_at(rest)
            if name or isinstance(token, Decimal):
                operands.append(token)
                token = f"_{len(operands) - 1}"
            tokens.append(token)
            if name:
                between.append("")
            end = len(rest) - len(rest[length:].lstrip())
            between[-1] += rest[length if name else 0 : end]
            rest = rest[end:]
        try:
            tree = ast.parse(" ".join(tokens), mode="eval").body
        except SyntaxError:
            tree = None
        if tree is None or not _is_arithmetic(tree):
            raise InputError(f"The formula '{text}' is not complete. Check its brackets and operators.")
        formula = Formula(" ".join(tokens), tree, tuple(operands), tuple(between))
        if not formula.names:
            raise InputError(f"The formula '{text}' must use at least one characteristic.")
        return formula

    def _name_at(self, rest: str, bracketed_only: frozenset[str]) -> tuple[str, int]:
        for length in self._lengths if rest.startswith("[") else ():
            if rest[length + 1 : length + 2] == "]" and (name := self._names.get(rest[1 : length + 1].lower())):
                return name, length + 2
        for length in self._lengths:
            name, after = self._names.get(rest[:length].lower(), ""), rest[length:]
            called = name.lower() in _ON_ARRAYS and after.lstrip().startswith("(")
            if name and not (name in bracketed_only or called or re.match(r"\w", after) or _NUMBER.fullmatch(name)):
                return name, len(rest) - len(after)
        return "", 0


def _token_at(rest: str) -> tuple[str | Decimal, int]:
    """Return the function, number or symbol that the text starts with, and its length."""
    if function := re.match(rf"({'|'.join(_ON_ARRAYS)})(?=\s*\()", rest, re.IGNORECASE | re.ASCII):
        return function[0].lower(), function.end()
    if comma := re.match(r"[0-9]+,[0-9]+", rest):  # max(a, 0,5) would pass for three arguments
        raise InputError(f"'{comma[0]}' in the formula is unclear. Use a decimal point, or a space after the comma.")
    if number := _NUMBER.match(rest):
        return Decimal(number[0]), number.end()
    if symbol := _SYMBOL.match(rest):
        return symbol[0].translate(_IN_PYTHON), symbol.end()
    word = _SYMBOL.split(rest)[0].strip()
    raise InputError(f"'{word}' in the formula is no characteristic, number or function ({', '.join(_ON_ARRAYS)}).")


def _finite_floats(values: Floats) -> Floats:
    return np.where(np.abs(values) <= _LARGEST, values, np.nan)


def _finite_decimal(value: Decimal) -> Decimal:
    if not abs(value) <= _LARGEST:
        raise ArithmeticError(value)
    return value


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
    node: ast.expr, leaves: list[Any], functions: Mapping[str, Callable[..., Any]], defined: Callable[[Any], Any]
) -> Any:
    """Evaluate a tree. `defined` checks every step, so that min(a / 0, b) cannot hide a division by zero."""
    value = partial(_evaluate, leaves=leaves, functions=functions, defined=defined)
    match node:
        case ast.Name(id=name):
            return defined(leaves[int(name[1:])])
        case ast.BinOp(left=left, op=op, right=right):
            return defined(_OPERATORS[type(op)](value(left), value(right)))
        case ast.UnaryOp(op=sign, operand=operand):
            return _OPERATORS[type(sign)](value(operand))
        case ast.Call(func=ast.Name(id=name), args=arguments):
            return defined(functions[name](*map(value, arguments)))
    raise AssertionError(node)
