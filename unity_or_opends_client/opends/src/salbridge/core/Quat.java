package salbridge.core;

/** A unit quaternion. */
public final class Quat {
    public final double x, y, z, w;

    public Quat(double x, double y, double z, double w) {
        this.x = x;
        this.y = y;
        this.z = z;
        this.w = w;
    }

    /** Radians to the left, about +Y. */
    public static Quat yaw(double angle) {
        return new Quat(0, Math.sin(angle / 2), 0, Math.cos(angle / 2));
    }

    public Vec3 rotate(Vec3 vector) {
        Vec3 axis = new Vec3(x, y, z), twice = axis.cross(vector).times(2);
        return vector.plus(twice.times(w)).plus(axis.cross(twice));
    }
}
