package salbridge.core;

import java.util.List;
import java.util.stream.Collectors;

/** A vehicle, pedestrian or other object, known by its id in the instance image. */
public final class Thing {
    public final int instance;
    public final Label label;
    /** The middle of its box. */
    public final Placement placement;
    /** Width, height and length, and metres a second. Either may be null. */
    public final Vec3 size, velocity;
    /** Of a light: red, red_amber, amber or green. Otherwise null. */
    public final String state;

    public Thing(int instance, Label label, Placement placement, Vec3 size, Vec3 velocity, String state) {
        this.instance = instance;
        this.label = label;
        this.placement = placement;
        this.size = size;
        this.velocity = velocity;
        this.state = state;
    }

    static Thing of(Fields fields) {
        long id = fields.integer("label");
        Label label = id >= 0 && id < Label.values().length ? Label.values()[(int) id] : Label.UNLABELED;
        return new Thing((int) fields.integer("instance"), label, Axes.placement(fields),
            fields.optionalVector("size"), fields.optionalVector("velocity"), fields.get("state", String.class, null));
    }

    static List<Fields> toWire(List<Thing> things) {
        return things.stream().map(thing -> Axes.toWire(thing.placement)
            .with("instance", thing.instance).with("label", thing.label.ordinal())
            .with("size", thing.size).with("velocity", thing.velocity).with("state", thing.state))
            .collect(Collectors.toList());
    }
}
