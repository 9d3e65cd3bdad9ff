package salbridge.core;

import java.util.ArrayDeque;
import java.util.Deque;

/**
 * The numbered messages that are not yet on the bridge's disk. Numbers stay contiguous: a message that must be dropped
 * gives its number to a gap. The caller holds the lock.
 */
final class Outbox {
    static final long ENTRY_BYTES = 500;
    private static final long WINDOW_BYTES = 64 << 20, READBACK_PATIENCE_NS = 5_000_000_000L;
    private static final int SPARE_IMAGES = 4;

    static final class Entry {
        Outgoing message;
        long bytes, sentBytes;
        /** Dropped messages, which count as lost once this gap has to be sent in their place. */
        long unreported;
        boolean refused;
        final long addedNs = System.nanoTime();

        long imageBytes() {
            return message.images == null ? 0 : message.images.bytes;
        }
    }

    private final long capacity;
    private final Deque<Entry> sent = new ArrayDeque<>(), unsent = new ArrayDeque<>();
    private final Deque<Entry> frames = new ArrayDeque<>(), unrecorded = new ArrayDeque<>();
    private final Deque<Images> spareImages = new ArrayDeque<>();
    private long bytes, imageBytes, window;
    long savedSeq, lastSeq, dropped;
    /** The trial that is open after savedSeq. */
    Outgoing savedTrial;

    Outbox(long capacity) {
        this.capacity = capacity;
    }

    long pending() {
        return lastSeq - savedSeq;
    }

    boolean awaitsAck() {
        return !sent.isEmpty();
    }

    Entry add(Outgoing message, long size) {
        Entry entry = new Entry();
        entry.message = message;
        entry.bytes = size;
        lastSeq = message.seq;
        bytes += size;
        unsent.add(entry);
        makeRoom();
        return entry;
    }

    Images takeSpareImages(Plate plate) {
        Images images = spareImages.stream().filter(each -> each.fits(plate)).findFirst().orElse(null);
        spareImages.remove(images);
        return images;
    }

    /** Gives a frame its images. Without any it becomes a gap. */
    void fill(Entry entry, Images images) {
        if (!entry.message.awaitsImages()) return; // it was given up
        if (images == null) {
            drop(entry);
            return;
        }
        entry.message = entry.message.with(images);
        imageBytes += images.bytes;
        (entry.message.unwanted ? unrecorded : frames).add(entry);
        makeRoom();
    }

    void dropFramesWithoutImages() {
        for (Entry entry : unsent) if (entry.message.awaitsImages()) drop(entry);
    }

    /** The next message to send, or null. It counts as sent. */
    Outgoing next() {
        Entry entry = unsent.peek();
        if (entry == null || window >= WINDOW_BYTES) return null;
        if (entry.message.awaitsImages() && System.nanoTime() - entry.addedNs < READBACK_PATIENCE_NS) return null;
        if (entry.message.awaitsImages()) drop(entry);
        window += entry.sentBytes = entry.bytes + entry.imageBytes();
        dropped += entry.unreported;
        entry.unreported = 0;
        sent.add(unsent.remove());
        return entry.message;
    }

    void resumeAt(long nextSeq) {
        while (!sent.isEmpty() && sent.getLast().message.lastSeq >= nextSeq) {
            window -= sent.getLast().sentBytes;
            sent.getLast().sentBytes = 0;
            unsent.addFirst(sent.removeLast());
        }
        skipTo(nextSeq);
    }

    private void skipTo(long nextSeq) {
        while (!unsent.isEmpty() && unsent.peek().message.lastSeq < nextSeq) sent.add(unsent.remove());
    }

    void refuse(long seq) {
        for (Entry entry : sent) entry.refused |= entry.message.seq == seq;
    }

    void acknowledge(long seq) {
        savedSeq = Math.max(savedSeq, Math.min(seq, lastSeq));
        skipTo(savedSeq + 1);
        while (!frames.isEmpty() && frames.peek().message.seq <= savedSeq) frames.remove();
        while (!unrecorded.isEmpty() && unrecorded.peek().message.seq <= savedSeq) unrecorded.remove();
        while (!sent.isEmpty() && sent.peek().message.lastSeq <= savedSeq) {
            Entry entry = sent.remove();
            Outgoing message = entry.message;
            bytes -= entry.bytes;
            imageBytes -= entry.imageBytes();
            window -= entry.sentBytes;
            if (message.isTrial()) savedTrial = message.type.equals("trial_start") && !entry.refused ? message : null;
            if (message.images != null) spareImages.add(message.images);
            if (spareImages.size() > SPARE_IMAGES) spareImages.remove();
        }
    }

    /** Its images are not reused, since they may be on their way out. */
    private void drop(Entry entry) {
        if (entry.message.type.equals("gap")) return;
        imageBytes -= entry.imageBytes();
        bytes += ENTRY_BYTES - entry.bytes;
        entry.bytes = ENTRY_BYTES;
        entry.message = entry.message.gapTo(entry.message);
        entry.unreported = entry.message.unwanted ? 0 : 1;
    }

    /** Drops the oldest frames but never the newest, the unrecorded first, and then the oldest samples. */
    private void makeRoom() {
        while (bytes + imageBytes > capacity && unrecorded.size() > 1) drop(unrecorded.remove());
        while (bytes + imageBytes > capacity && frames.size() > 1) drop(frames.remove());
        if (bytes <= capacity) return;
        long enough = capacity - Math.min(capacity / 2, 1000 * ENTRY_BYTES);
        Deque<Entry> kept = new ArrayDeque<>();
        for (Entry gap = null; unsent.size() > 1 && bytes > enough;) {
            Entry entry = unsent.remove();
            boolean stays = entry.message.isTrial() || entry.message.type.equals("frame");
            if (!stays) drop(entry);
            if (stays || gap == null) {
                kept.push(entry);
                gap = stays ? null : entry;
            } else merge(gap, entry);
        }
        while (!kept.isEmpty()) unsent.addFirst(kept.pop());
    }

    private void merge(Entry gap, Entry next) {
        Outgoing first = gap.message, last = next.message, harmless = first.unwanted ? first : last;
        gap.unreported += next.unreported;
        // The recording will count all of them as lost.
        if (first.unwanted != last.unwanted) gap.unreported += harmless.lastSeq - harmless.seq + 1;
        gap.message = first.gapTo(last);
        bytes -= next.bytes;
    }
}
