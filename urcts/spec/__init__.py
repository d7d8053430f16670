"""Reads `ur_api.h` into entry points, parameters, return clauses and queries. Loads no library."""

from urcts.spec.model import Condition, Enum, Enumerator, Function, Parameter, Spec, Statement, Struct
from urcts.spec.parse import parse

__all__ = [
    "Condition",
    "Enum",
    "Enumerator",
    "Function",
    "Parameter",
    "Spec",
    "Statement",
    "Struct",
    "parse",
]
