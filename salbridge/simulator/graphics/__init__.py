"""Generates the looks of the street, and draws it."""
