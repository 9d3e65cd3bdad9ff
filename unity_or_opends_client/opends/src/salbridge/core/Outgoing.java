package salbridge.core;

import java.util.function.Supplier;

/** A numbered message. Its fields are made, and turned into the bridge's axes, on the thread that sends it. */
final class Outgoing {
    final String type;
    final long seq, lastSeq, timeNs;
    /** Nobody asked for this frame to be recorded, so dropping it loses nothing. */
    final boolean unwanted;
    final Images images;
    private final Supplier<Fields> rest;

    Outgoing(String type, long seq, long timeNs, boolean unwanted, Supplier<Fields> rest) {
        this(type, seq, seq, timeNs, unwanted, rest, null);
    }

    private Outgoing(
        String type, long seq, long lastSeq, long timeNs, boolean unwanted, Supplier<Fields> rest, Images images
    ) {
        this.type = type;
        this.seq = seq;
        this.lastSeq = lastSeq;
        this.timeNs = timeNs;
        this.unwanted = unwanted;
        this.rest = rest;
        this.images = images;
    }

    Outgoing with(Images given) {
        return new Outgoing(type, seq, lastSeq, timeNs, unwanted, rest, given);
    }

    /** The gap that stands for this message, and for all up to the end of {@code last}. */
    Outgoing gapTo(Outgoing last) {
        boolean harmless = unwanted && last.unwanted;
        long more = last.lastSeq - seq;
        Fields gap = new Fields().with("reason", harmless ? "unrecorded" : "dropped")
            .with("count", more > 0 ? more + 1 : null);
        return new Outgoing("gap", seq, last.lastSeq, timeNs, harmless, () -> gap, null);
    }

    boolean isTrial() {
        return type.startsWith("trial_");
    }

    boolean awaitsImages() {
        return type.equals("frame") && images == null;
    }

    Fields toWire() {
        return new Fields().with("type", type).with("seq", seq).with("time_ns", timeNs).and(rest.get())
            .with("parts", images == null ? null : images.describe());
    }
}
