"""Calling a Weir gate from a pipeline. It needs `requests`, and nothing else of Weir."""

from weir_gate.client import Client, UnreachableError, WeirError
from weir_gate.gate import Verdict, call_gate

__all__ = ["Client", "UnreachableError", "Verdict", "WeirError", "call_gate"]
