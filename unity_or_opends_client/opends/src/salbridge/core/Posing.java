package salbridge.core;

import java.util.List;
import java.util.stream.Collectors;

/** A moment of a recorded trial. */
public final class Posing {
    public final String trial, scenario;
    public final long timeNs, seed;
    public final Placement head;
    public final List<Thing> things;

    Posing(Fields fields) {
        trial = fields.text("trial");
        scenario = fields.text("scenario");
        timeNs = fields.integer("time_ns");
        seed = fields.get("seed", Long.class, 0L);
        head = Axes.placement(fields);
        things = fields.list("things", Fields.class).stream().map(Thing::of).collect(Collectors.toList());
    }
}
