package salbridge.core;

/** A request from a study. */
public final class Command {
    public final String name;
    public final Fields arguments;

    Command(Fields fields) {
        name = fields.text("name");
        arguments = fields.get("arguments", Fields.class, new Fields());
    }
}
