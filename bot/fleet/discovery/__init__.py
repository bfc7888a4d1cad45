"""Finds the watches that the config's patterns stand for."""
