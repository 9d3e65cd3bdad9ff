package salbridge.core;

/** A field of view in radians. Left and down are negative. */
public final class Fov {
    public final double left, right, up, down;

    public Fov(double left, double right, double up, double down) {
        this.left = left;
        this.right = right;
        this.up = up;
        this.down = down;
    }

    /** Symmetric, with square pixels. */
    public static Fov across(double degrees, int width, int height) {
        double right = Math.toRadians(degrees) / 2, up = Math.atan(Math.tan(right) * height / width);
        return new Fov(-right, right, up, -up);
    }
}
