package salbridge.core;

import java.util.HashSet;
import java.util.Set;

/** Ids that come from names, so that a replay finds the same objects in another run. */
public final class InstanceIds {
    private static final int COUNT = 65535;
    private final Set<Integer> taken = new HashSet<>();

    /** An id that is not in use, or 0 if all are. */
    public int take(String name) {
        if (taken.size() == COUNT) return 0;
        int id = Math.floorMod(name.hashCode() * 0x9e3779b1, COUNT) + 1;
        while (!taken.add(id)) id = id % COUNT + 1;
        return id;
    }

    public void release(int id) {
        taken.remove(id);
    }
}
