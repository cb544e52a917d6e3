"""Tests across the matrix, with lit and with pytest.

Every pytest run imports this package for its plugin, so it imports nothing itself.
"""
