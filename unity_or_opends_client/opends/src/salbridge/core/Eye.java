package salbridge.core;

/** One eye, in the head's frame. What the tracker does not know is null. */
public final class Eye {
    private final Vec3 origin, direction;
    private final Double openness, pupilMm;

    public Eye(Vec3 origin, Vec3 direction, Double openness, Double pupilMm) {
        this.origin = origin;
        this.direction = direction;
        this.openness = openness;
        this.pupilMm = pupilMm;
    }

    static Fields toWire(Eye eye) {
        if (eye == null) return null;
        return new Fields().with("origin", Axes.inHead(eye.origin)).with("direction", Axes.inHead(eye.direction))
            .with("openness", eye.openness).with("pupil_mm", eye.pupilMm);
    }
}
