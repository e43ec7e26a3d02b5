"""Terraform's operators by name, with the engine's own meaning."""

from __future__ import annotations

from terraloom.expr.build import binary, unary
from terraloom.expr.refs import BoolRef, NumberRef


class Op:
    """Operators that the engine evaluates. Each takes values or references, and returns a reference.

    Most have a Python spelling too (`a + b`, `a < b`, `a & b`); `==` and `!=` do not. An operand that
    Terraform cannot hold raises `FieldError`.
    """

    @staticmethod
    def add(left: object, right: object) -> float:
        """`left + right`, of two numbers."""
        return NumberRef(binary("+", left, right))

    @staticmethod
    def sub(left: object, right: object) -> float:
        """`left - right`, of two numbers."""
        return NumberRef(binary("-", left, right))

    @staticmethod
    def mul(left: object, right: object) -> float:
        """`left * right`, of two numbers."""
        return NumberRef(binary("*", left, right))

    @staticmethod
    def div(left: object, right: object) -> float:
        """`left / right`, of two numbers. The result is not rounded."""
        return NumberRef(binary("/", left, right))

    @staticmethod
    def mod(left: object, right: object) -> float:
        """The remainder takes the sign of `left`, unlike that of Python's `%`."""
        return NumberRef(binary("%", left, right))

    @staticmethod
    def eq(left: object, right: object) -> BoolRef:
        """Whether both have the same type and value. So `1` is not equal to `"1"`."""
        return BoolRef(binary("==", left, right))

    @staticmethod
    def neq(left: object, right: object) -> BoolRef:
        """Whether they differ in type or value. `Op.neq(x, None)` asks whether `x` is set."""
        return BoolRef(binary("!=", left, right))

    @staticmethod
    def gt(left: object, right: object) -> BoolRef:
        """`left > right`, of two numbers."""
        return BoolRef(binary(">", left, right))

    @staticmethod
    def gte(left: object, right: object) -> BoolRef:
        """`left >= right`, of two numbers."""
        return BoolRef(binary(">=", left, right))

    @staticmethod
    def lt(left: object, right: object) -> BoolRef:
        """`left < right`, of two numbers."""
        return BoolRef(binary("<", left, right))

    @staticmethod
    def lte(left: object, right: object) -> BoolRef:
        """`left <= right`, of two numbers."""
        return BoolRef(binary("<=", left, right))

    @staticmethod
    def and_(left: object, right: object) -> BoolRef:
        """Whether both bools are true."""
        return BoolRef(binary("&&", left, right))

    @staticmethod
    def or_(left: object, right: object) -> BoolRef:
        """Whether either bool is true."""
        return BoolRef(binary("||", left, right))

    @staticmethod
    def not_(expression: object) -> BoolRef:
        """The opposite of a bool."""
        return BoolRef(unary("!", expression))

    @staticmethod
    def negate(expression: object) -> float:
        """A number with the opposite sign."""
        return NumberRef(unary("-", expression))
