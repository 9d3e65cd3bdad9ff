"""Scenarios, and what moves in them. Nothing here draws."""
