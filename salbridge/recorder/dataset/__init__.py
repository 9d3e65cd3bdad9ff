"""Datasets: ordinary pictures with two tables, made from recordings or from photos with fixations."""
