"""Class ids: Cityscapes' label ids, with bicycle lane and parking slot added."""

from enum import IntEnum


class Label(IntEnum):
    UNLABELED = 0
    EGO_VEHICLE = 1
    RECTIFICATION_BORDER = 2
    OUT_OF_ROI = 3
    STATIC = 4
    DYNAMIC = 5
    GROUND = 6
    ROAD = 7
    SIDEWALK = 8
    PARKING = 9
    RAIL_TRACK = 10
    BUILDING = 11
    WALL = 12
    FENCE = 13
    GUARD_RAIL = 14
    BRIDGE = 15
    TUNNEL = 16
    POLE = 17
    POLE_GROUP = 18
    TRAFFIC_LIGHT = 19
    TRAFFIC_SIGN = 20
    VEGETATION = 21
    TERRAIN = 22
    SKY = 23
    PERSON = 24
    RIDER = 25
    CAR = 26
    TRUCK = 27
    BUS = 28
    CARAVAN = 29
    TRAILER = 30
    TRAIN = 31
    MOTORCYCLE = 32
    BICYCLE = 33
    BICYCLE_LANE = 34
    PARKING_SLOT = 35


MOVING = frozenset({Label.EGO_VEHICLE, Label.DYNAMIC, *range(Label.PERSON, Label.BICYCLE + 1)})
VEHICLES = frozenset({Label.EGO_VEHICLE, *range(Label.CAR, Label.BICYCLE + 1)})
FIXED = frozenset({Label.STATIC, *range(Label.GROUND, Label.SKY + 1), Label.BICYCLE_LANE, Label.PARKING_SLOT})
