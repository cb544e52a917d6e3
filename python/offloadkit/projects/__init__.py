"""Builds an unchanged CMake or Make project once per cell, and runs its CTest tests."""
