"""Finds the toolchain, commit or optimisation pass with which a failure starts."""
