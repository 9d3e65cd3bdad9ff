package salbridge.core;

/** How a simulated pedestrian should move, and turn the head, in the world. */
public final class Steering {
    public final String camera;
    public final long timeNs;
    public final Vec3 velocity;
    public final Quat head;
    final long arrivedNs = System.nanoTime();

    Steering(Fields fields) {
        camera = fields.text("camera");
        timeNs = fields.integer("time_ns");
        velocity = fields.vector("velocity");
        head = Axes.fromWire(fields.rotation("orientation"));
    }
}
