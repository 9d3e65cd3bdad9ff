"""A map from a file, for an engine that sends none or one without its crossings."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated

import msgspec

from salbridge.bridge.classes import Label
from salbridge.bridge.messages import Area, Crossing, Outline, Site
from salbridge.documents import Section, read_yaml

EXAMPLE = files(__package__) / "site.yaml"


class _Road(Section, frozen=True):
    outline: Outline
    traffic: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        self.area()

    def area(self) -> Area:
        return Area(Label.ROAD, self.outline, self.traffic)


class _Map(Section, frozen=True):
    roads: Annotated[tuple[_Road, ...], msgspec.Meta(min_length=1)]
    crossings: tuple[Crossing, ...] = ()


def load_site(file: Path) -> Site:
    found = read_yaml(file, _Map, f"The site {file}")
    return Site(tuple(road.area() for road in found.roads), crossings=found.crossings)
