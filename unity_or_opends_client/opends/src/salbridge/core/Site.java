package salbridge.core;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/** What stays put during a trial. */
public final class Site {
    private final List<Fields> areas = new ArrayList<>();
    public final List<Thing> things = new ArrayList<>();
    /** May be null. */
    public Vec3 goal;

    /** Adds a polygon on the ground. The corners' heights do not count. */
    public void addArea(Label label, List<Vec3> outline) {
        Object corners = outline.stream().map(corner -> Arrays.asList(corner.x, corner.z)).collect(Collectors.toList());
        areas.add(new Fields().with("label", label.ordinal()).with("outline", corners));
    }

    Fields toWire() {
        return new Fields().with("areas", new ArrayList<>(areas)).with("things", Thing.toWire(things))
            .with("goal", goal);
    }
}
