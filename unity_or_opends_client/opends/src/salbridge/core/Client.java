package salbridge.core;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * A simulator's link to the bridge. It may start before the bridge, and outlives the bridge's restarts. Any thread may
 * call it, and only close() waits. Times come from System.nanoTime(), which also answers the bridge's probes.
 */
public final class Client {
    private static final long STEERING_LASTS_NS = 1_500_000_000, THING_BYTES = 250;
    private final ClientOptions options;
    private final Link link;
    /** Turns plates into images, where no trouble of the network can hold it up. */
    private final ExecutorService darkroom = Executors.newSingleThreadExecutor(work -> {
        Thread thread = new Thread(work, "salbridge images");
        thread.setDaemon(true);
        return thread;
    });
    private final Thread atExit = new Thread(this::closeAtExit, "salbridge exit");
    private boolean inTrial, closed;
    private long latestNs = Long.MIN_VALUE;

    public Client(ClientOptions options) {
        this.options = options.checked();
        link = new Link(this.options);
        darkroom.execute(() -> {}); // or the first frame would pay for starting the thread
        Runtime.getRuntime().addShutdownHook(atExit);
    }

    private void closeAtExit() {
        String losses = close(Outcome.INTERRUPTED);
        if (losses != null) options.warn.accept(losses);
    }

    /** Returns the trial's id. Only what is sent during a trial enters a dataset. The site may be null. */
    public String startTrial(long timeNs, TrialTask task, Site site) {
        String trial = UUID.randomUUID().toString().replace("-", "");
        Fields fields = task.toWire().with("trial", trial).with("site", site == null ? null : site.toWire());
        synchronized (link) {
            if (inTrial) throw new IllegalStateException("A trial is already open: end it first.");
            inTrial = true;
            send("trial_start", timeNs, () -> fields);
        }
        return trial;
    }

    public void endTrial(long timeNs, Outcome outcome) {
        String name = outcome.name().toLowerCase(Locale.ROOT);
        synchronized (link) {
            if (!inTrial) throw new IllegalStateException("No trial is open: start one first.");
            inTrial = false;
            send("trial_end", timeNs, () -> new Fields().with("outcome", name));
        }
    }

    /** The body's rotation may be null. */
    public void sendHead(long timeNs, Placement head, Quat body) {
        send("head", timeNs, () -> Axes.toWire(head).with("body", Axes.toWire(body)));
    }

    /** A ray in the head's frame, or a null direction while the tracker has no eye. All the rest may be null too. */
    public void sendGaze(long timeNs, Vec3 direction, Vec3 origin, Eye left, Eye right) {
        send("gaze", timeNs, () -> new Fields().with("direction", Axes.inHead(direction))
            .with("origin", Axes.inHead(origin)).with("left", Eye.toWire(left)).with("right", Eye.toWire(right)));
    }

    /** Where a mouse points, in the head's frame. */
    public void sendPointer(long timeNs, Vec3 direction) {
        send("pointer", timeNs, () -> new Fields().with("direction", Axes.inHead(direction)));
    }

    /** A calibration target has appeared, at this place in the frame that it is fixed to. */
    public void sendTarget(long timeNs, Vec3 position, boolean fixedToHead) {
        send("target", timeNs, () -> new Fields().with("position", fixedToHead ? Axes.inHead(position) : position)
            .with("fixed_to", fixedToHead ? "head" : "world"));
    }

    /** The instance and the detail may be null. */
    public void sendEvent(long timeNs, String name, Integer instance, String detail) {
        send("event", timeNs, () -> new Fields().with("name", name).with("instance", instance).with("detail", detail));
    }

    public void sendWorld(long timeNs, Collection<Thing> things) {
        List<Thing> copy = new ArrayList<>(things);
        add("world", timeNs, false, THING_BYTES * copy.size(), () -> new Fields().with("things", Thing.toWire(copy)));
        link.wake();
    }

    /**
     * Call it when the frame is rendered. The frame keeps this place among the messages, and so stays in its trial,
     * however late its pixels are read back.
     */
    public void beginFrame(long timeNs, View view, Plate plate) {
        synchronized (link) {
            if (plate.busy) throw new IllegalStateException("The plate is still busy with an earlier frame.");
            plate.entry = add("frame", timeNs, !view.record, 0, view::toWire);
            plate.busy = plate.entry != null;
            if (plate.busy) link.inbox.remember(plate.entry.message.seq, view);
        }
    }

    /** Hands the plate over, without copying it. If the readback failed, the frame is recorded as lost. */
    public void endFrame(Plate plate, boolean failed) {
        synchronized (link) {
            if (plate.busy && (failed || closed)) finish(plate, null);
            else if (plate.busy) darkroom.execute(() -> develop(plate));
        }
    }

    private void develop(Plate plate) {
        Images spare, images = null;
        synchronized (link) {
            spare = link.outbox.takeSpareImages(plate);
        }
        try {
            images = (spare != null ? spare : new Images(plate)).develop(plate);
        } finally {
            finish(plate, images);
        }
    }

    private void finish(Plate plate, Images images) {
        synchronized (link) {
            link.outbox.fill(plate.entry, images);
            plate.busy = false;
        }
        link.wake();
    }

    private void send(String type, long timeNs, Supplier<Fields> rest) {
        add(type, timeNs, false, 0, rest);
        link.wake();
    }

    /** A tracker's thread may well call once more after closing, so that is no error. */
    private Outbox.Entry add(String type, long timeNs, boolean unwanted, long extraBytes, Supplier<Fields> rest) {
        synchronized (link) {
            if (closed) return null;
            latestNs = Math.max(latestNs, timeNs);
            Outgoing message = new Outgoing(type, link.outbox.lastSeq + 1, timeNs, unwanted, rest);
            return link.outbox.add(message, Outbox.ENTRY_BYTES + extraBytes);
        }
    }

    /** The newest unread prediction, or null. */
    public Attention takeAttention(String camera) {
        synchronized (link) {
            return link.inbox.attention.remove(camera);
        }
    }

    /** The oldest unread request, or null. */
    public Command takeCommand() {
        synchronized (link) {
            return link.inbox.commands.poll();
        }
    }

    /** The newest unread moment of a replay, or null. */
    public Posing takePosing() {
        synchronized (link) {
            Posing posing = link.inbox.posing;
            link.inbox.posing = null;
            return posing;
        }
    }

    /** The steering in force, or null. It lapses after 1.5 s, so that nobody walks on for ever. */
    public Steering steeringOf(String camera) {
        synchronized (link) {
            Steering steering = link.inbox.steering.get(camera);
            return steering != null && System.nanoTime() - steering.arrivedNs < STEERING_LASTS_NS ? steering : null;
        }
    }

    /**
     * Ends an open trial, and waits while the bridge saves the rest. With the bridge gone that takes under a second.
     * Returns null if all is on disk, and otherwise what is not.
     */
    public String close(Outcome ofOpenTrial) {
        synchronized (link) {
            if (closed) return null;
            if (inTrial) endTrial(latestNs, ofOpenTrial);
            closed = true;
        }
        try {
            Runtime.getRuntime().removeShutdownHook(atExit);
        } catch (IllegalStateException exiting) {
            // The hook is running, or will find the client closed.
        }
        darkroom.shutdown();
        boolean interrupted = Thread.interrupted();
        try {
            darkroom.awaitTermination(5, TimeUnit.SECONDS);
            link.close();
        } catch (InterruptedException again) {
            interrupted = true;
        }
        if (interrupted) Thread.currentThread().interrupt();
        return losses();
    }

    private String losses() {
        List<String> losses = new ArrayList<>();
        synchronized (link) {
            long unsaved = link.outbox.pending(), dropped = link.outbox.dropped;
            if (link.rejection != null) losses.add(link.rejection + ".");
            if (unsaved > 0) {
                losses.add(unsaved + " messages are not saved: no bridge at " + options.address + " took them.");
            }
            if (dropped > 0) losses.add(dropped + " messages were dropped, by a full buffer or a failed readback.");
            if (link.refused > 0) {
                losses.add("The bridge refused " + link.refused + " messages. The first: " + link.firstRefusal);
            }
        }
        return losses.isEmpty() ? null : String.join(" ", losses);
    }
}
