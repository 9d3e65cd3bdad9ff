"""Recordings and datasets: writing, reading, inspecting, importing and exporting."""
