"""Shrinks a reproducer while its failure keeps its signature."""
