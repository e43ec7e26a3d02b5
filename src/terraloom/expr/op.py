"""Terraform's operators by name, with the engine's own meaning."""

from __future__ import annotations

from terraloom.expr.build import binary, unary
from terraloom.expr.refs import BoolRef, NumberRef


class Op:
    """Most have a Python spelling too (`a + b`, `a < b`, `a & b`); `==` and `!=` do not."""

    @staticmethod
    def add(left: object, right: object) -> float:
        return NumberRef(binary("+", left, right))

    @staticmethod
    def sub(left: object, right: object) -> float:
        return NumberRef(binary("-", left, right))

    @staticmethod
    def mul(left: object, right: object) -> float:
        return NumberRef(binary("*", left, right))

    @staticmethod
    def div(left: object, right: object) -> float:
        return NumberRef(binary("/", left, right))

    @staticmethod
    def mod(left: object, right: object) -> float:
        """The remainder takes the sign of `left`, unlike that of Python's `%`."""
        return NumberRef(binary("%", left, right))

    @staticmethod
    def eq(left: object, right: object) -> BoolRef:
        return BoolRef(binary("==", left, right))

    @staticmethod
    def neq(left: object, right: object) -> BoolRef:
        return BoolRef(binary("!=", left, right))

    @staticmethod
    def gt(left: object, right: object) -> BoolRef:
        return BoolRef(binary(">", left, right))

    @staticmethod
    def gte(left: object, right: object) -> BoolRef:
        return BoolRef(binary(">=", left, right))

    @staticmethod
    def lt(left: object, right: object) -> BoolRef:
        return BoolRef(binary("<", left, right))

    @staticmethod
    def lte(left: object, right: object) -> BoolRef:
        return BoolRef(binary("<=", left, right))

    @staticmethod
    def and_(left: object, right: object) -> BoolRef:
        return BoolRef(binary("&&", left, right))

    @staticmethod
    def or_(left: object, right: object) -> BoolRef:
        return BoolRef(binary("||", left, right))

    @staticmethod
    def not_(expression: object) -> BoolRef:
        return BoolRef(unary("!", expression))

    @staticmethod
    def negate(expression: object) -> float:
        return NumberRef(unary("-", expression))
