package salbridge.core;

/**
 * The core's world is the bridge's, but its heads, cameras and things face +Z, and the bridge's -Z. So their own frames
 * differ by half a turn about Y.
 */
final class Axes {
    private Axes() {}

    /** A vector in the head's frame. Null stays null. */
    static Vec3 inHead(Vec3 v) {
        return v == null ? null : new Vec3(-v.x, v.y, -v.z);
    }

    static Quat toWire(Quat q) {
        return q == null ? null : new Quat(-q.z, q.w, q.x, -q.y);
    }

    static Quat fromWire(Quat q) {
        return new Quat(q.z, -q.w, -q.x, q.y);
    }

    static Fields toWire(Placement placement) {
        return new Fields().with("position", placement.position).with("orientation", toWire(placement.rotation));
    }

    static Placement placement(Fields fields) {
        return new Placement(fields.vector("position"), fromWire(fields.rotation("orientation")));
    }
}
