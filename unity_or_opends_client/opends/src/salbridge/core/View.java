package salbridge.core;

import java.util.Arrays;

/** Who saw a frame, and from where. */
public final class View {
    public static final String HEAD_CAMERA = "head";
    public final Placement placement;
    public final Fov fov;
    public final String camera;
    /** Null unless it is a simulated pedestrian's camera. */
    public final Context pedestrian;
    public final boolean record;

    public View(Placement placement, Fov fov, String camera, Context pedestrian, boolean record) {
        this.placement = placement;
        this.fov = fov;
        this.camera = camera;
        this.pedestrian = pedestrian;
        this.record = record;
    }

    Fields toWire() {
        return Axes.toWire(placement).with("fov", Arrays.asList(fov.left, fov.right, fov.up, fov.down))
            .with("camera", HEAD_CAMERA.equals(camera) ? null : camera)
            .with("pedestrian", pedestrian == null ? null : pedestrian.toWire())
            .with("record", record == (pedestrian == null) ? null : record);
    }
}
