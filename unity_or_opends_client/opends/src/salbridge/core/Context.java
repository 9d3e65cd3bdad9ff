package salbridge.core;

/** The two factors of the task. Null is unknown. */
public final class Context {
    public static final Context UNKNOWN = new Context(null, null);
    public final Boolean timePressure, risky;

    public Context(Boolean timePressure, Boolean risky) {
        this.timePressure = timePressure;
        this.risky = risky;
    }

    static Context of(Fields fields) {
        return new Context(fields.get("time_pressure", Boolean.class, null), fields.get("risky", Boolean.class, null));
    }

    Fields toWire() {
        return new Fields().with("time_pressure", timePressure).with("risky", risky);
    }
}
