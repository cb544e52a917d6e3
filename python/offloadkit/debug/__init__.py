"""Names what broke."""

from offloadkit.debug.failure import Failure, Triage, diagnose, kernel_warnings, triage

__all__ = ["Failure", "Triage", "diagnose", "kernel_warnings", "triage"]
