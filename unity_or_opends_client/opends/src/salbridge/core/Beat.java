package salbridge.core;

/** Keeps its rate on average, whatever the times at which it is asked. */
public final class Beat {
    public static final int FRAME_HZ = 3, WORLD_HZ = 15;
    private final long periodNs;
    private Long dueNs;

    public Beat(int hz) {
        periodNs = 1_000_000_000 / hz;
    }

    public void restart() {
        dueNs = null;
    }

    public boolean due(long timeNs) {
        long due = dueNs == null ? timeNs : dueNs;
        if (timeNs < due) return false;
        dueNs = due + ((timeNs - due) / periodNs + 1) * periodNs;
        return true;
    }
}
