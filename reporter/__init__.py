"""Explained variance in multilevel models."""
