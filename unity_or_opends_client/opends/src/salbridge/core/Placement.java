package salbridge.core;

/** Where something is, and how it is turned. Its front is +Z, and its left +X. */
public final class Placement {
    public final Vec3 position;
    public final Quat rotation;

    public Placement(Vec3 position, Quat rotation) {
        this.position = position;
        this.rotation = rotation;
    }

    /** Upright, with the compass heading of the direction. */
    public static Placement facing(Vec3 position, Vec3 direction) {
        return new Placement(position, Quat.yaw(Math.atan2(direction.x, direction.z)));
    }

    public Vec3 forward() {
        return rotation.rotate(new Vec3(0, 0, 1));
    }

    public Vec3 toWorld(Vec3 local) {
        return position.plus(rotation.rotate(local));
    }

    public Placement moved(double left, double up, double forward) {
        return new Placement(toWorld(new Vec3(left, up, forward)), rotation);
    }
}
