package salbridge.core;

/** Cityscapes' label ids, with bicycle lane and parking slot added. An id is its constant's ordinal. */
public enum Label {
    UNLABELED, EGO_VEHICLE, RECTIFICATION_BORDER, OUT_OF_ROI, STATIC, DYNAMIC, GROUND, ROAD, SIDEWALK, PARKING,
    RAIL_TRACK, BUILDING, WALL, FENCE, GUARD_RAIL, BRIDGE, TUNNEL, POLE, POLE_GROUP, TRAFFIC_LIGHT, TRAFFIC_SIGN,
    VEGETATION, TERRAIN, SKY, PERSON, RIDER, CAR, TRUCK, BUS, CARAVAN, TRAILER, TRAIN, MOTORCYCLE, BICYCLE,
    BICYCLE_LANE, PARKING_SLOT;

    public boolean moves() {
        return this == EGO_VEHICLE || this == DYNAMIC || compareTo(PERSON) >= 0 && compareTo(BICYCLE) <= 0;
    }

    /** Whether an object of this class is a thing of the world state. */
    public boolean isThing() {
        return moves() || this == TRAFFIC_LIGHT;
    }

    public boolean hasInstances() {
        return isThing() || this == TRAFFIC_SIGN;
    }
}
