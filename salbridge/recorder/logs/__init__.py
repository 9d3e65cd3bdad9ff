"""Imports the logs of trackers and simulators. A YAML file describes each kind, and one reader reads all."""
