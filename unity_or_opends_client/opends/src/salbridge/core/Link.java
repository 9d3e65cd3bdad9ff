package salbridge.core;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.UUID;

/** Greets, sends, resends and receives on a thread of its own. Its lock guards its state, but never the socket. */
final class Link {
    private static final long MS = 1_000_000, SILENCE_NS = 1500 * MS, HELLO_EVERY_NS = 250 * MS;
    private static final long GONE_NS = 700 * MS, STUCK_NS = 5000 * MS, AWAY_NS = 3000 * MS;
    private static final int BURST = 64;

    private final ClientOptions options;
    private final String stream = UUID.randomUUID().toString().replace("-", "");
    private final Dealer dealer = new Dealer();
    private final Thread thread = new Thread(this::run, "salbridge link");
    private long heardNs = System.nanoTime(), progressNs = heardNs, savedNs = heardNs;
    private long helloNs = heardNs - HELLO_EVERY_NS, connectedNs;
    private boolean greeted, toldAway;
    private volatile boolean leaving;

    final Outbox outbox;
    final Inbox inbox = new Inbox();
    volatile String rejection;
    String firstRefusal;
    long refused;

    Link(ClientOptions options) {
        this.options = options;
        outbox = new Outbox(options.bufferBytes);
        thread.setDaemon(true); // JeroMQ's threads are started from it, and so are daemons too
        thread.start();
    }

    void wake() {
        dealer.wake();
    }

    /** Waits until all is saved, unless the bridge is gone or saves nothing. */
    void close() throws InterruptedException {
        try {
            synchronized (this) {
                outbox.dropFramesWithoutImages();
                long startNs = System.nanoTime();
                while (outbox.pending() > 0 && rejection == null
                    && System.nanoTime() - Math.max(startNs, heardNs) < GONE_NS
                    && System.nanoTime() - Math.max(startNs, savedNs) < STUCK_NS) wait(20);
            }
        } finally {
            leaving = true;
            wake();
        }
        thread.join(150);
    }

    private void run() {
        try {
            reconnect();
            do {
                for (List<byte[]> message; !leaving && (message = dealer.receive()) != null;) take(message);
                keepConnected();
                if (!sendSome()) dealer.await(50);
            } while (!leaving && rejection == null);
            if (greeted) dealer.send(new Fields().with("type", "bye"));
            dealer.close(greeted ? 100 : 0);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    private void keepConnected() {
        long nowNs = System.nanoTime();
        if (!toldAway && nowNs - heardNs > AWAY_NS) {
            toldAway = true;
            options.warn.accept(
                "No bridge answers at " + options.address + ". Start `salbridge serve`; the buffer waits for it.");
        }
        if (nowNs - Math.max(connectedNs, heardNs) > SILENCE_NS) reconnect();
    }

    private void reconnect() {
        greeted = false;
        connectedNs = System.nanoTime();
        try {
            dealer.reconnect(options.address);
        } catch (RuntimeException unknownHost) {
            // It is tried again, and the user is told that no bridge answers.
        }
    }

    /** Returns whether more is waiting. */
    private boolean sendSome() {
        long nowNs = System.nanoTime();
        Fields hello = null;
        synchronized (this) {
            if (!outbox.awaitsAck()) progressNs = nowNs;
            if (nowNs - progressNs > SILENCE_NS) greeted = false;
            if (!greeted && nowNs - helloNs >= HELLO_EVERY_NS) {
                helloNs = nowNs;
                hello = options.hello(stream, outbox.savedSeq + 1)
                    .with("trial", outbox.savedTrial == null ? null : outbox.savedTrial.toWire());
            }
        }
        if (hello != null) dealer.send(hello);
        for (int count = 0; greeted && count < BURST; count++) {
            Outgoing message;
            synchronized (this) {
                message = outbox.next();
            }
            if (message == null) return false;
            dealer.send(message.toWire(), message.images == null ? new byte[0][] : message.images.parts);
        }
        return greeted;
    }

    private void take(List<byte[]> message) {
        synchronized (this) {
            heardNs = System.nanoTime();
            toldAway = false;
        }
        try {
            Fields fields = Wire.unpack(message.get(0));
            String type = fields.text("type");
            if (type.equals("probe")) dealer.send(echo(fields.integer("bridge_ns")));
            else if (type.equals("attention") && fields.get("error") == null) takeAttention(fields, message);
            else if (type.equals("refusal")) takeRefusal(fields);
            else handle(type, fields, message.get(0));
        } catch (IllegalArgumentException error) {
            options.warn.accept("Ignored a message from " + options.address + ": " + error.getMessage() + ".");
        }
    }

    private synchronized Fields echo(long bridgeNs) {
        return new Fields().with("type", "echo").with("bridge_ns", bridgeNs).with("time_ns", System.nanoTime())
            .with("last_seq", outbox.lastSeq);
    }

    private void takeAttention(Fields fields, List<byte[]> message) {
        View view;
        synchronized (this) {
            view = inbox.views.get(fields.integer("frame_seq"));
        }
        if (view == null) return;
        Attention attention = new Attention(fields, message, view);
        synchronized (this) {
            inbox.attention.put(attention.camera, attention);
        }
    }

    private void takeRefusal(Fields fields) {
        String reason = fields.text("reason");
        long seq = fields.get("refused_seq", Long.class, 0L);
        if (seq == 0) {
            rejection = "The bridge at " + options.address + " refused this client: " + reason;
            options.warn.accept(rejection);
            return;
        }
        synchronized (this) {
            outbox.refuse(seq);
            if (refused++ == 0) firstRefusal = reason;
        }
        if (refused <= 5) options.warn.accept("The bridge refused a message: " + reason);
    }

    private synchronized void handle(String type, Fields fields, byte[] header) {
        switch (type) {
            case "welcome":
                if (greeted) break;
                outbox.resumeAt(fields.integer("next_seq"));
                greeted = true;
                acknowledge(fields.integer("saved_seq"));
                break;
            case "ack": acknowledge(fields.integer("saved_seq")); break;
            case "resync": greeted = false; break;
            case "command": inbox.add(new Command(fields), header); break;
            case "steering": inbox.steering.put(fields.text("camera"), new Steering(fields)); break;
            case "pose": inbox.posing = new Posing(fields); break;
            default: break;
        }
    }

    private void acknowledge(long seq) {
        progressNs = System.nanoTime();
        if (seq > outbox.savedSeq) savedNs = progressNs;
        outbox.acknowledge(seq);
        notifyAll();
    }
}
