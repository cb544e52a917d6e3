"""Reproducers: a failing stage with its inputs, in a folder that needs only the toolchain."""
