package salbridge.core;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/** What the bridge has sent for the simulator. The caller holds the lock. */
final class Inbox {
    private static final int MOST_COMMANDS = 256, MOST_VIEWS = 1024;
    final Deque<Command> commands = new ArrayDeque<>();
    final Map<String, Attention> attention = new HashMap<>();
    final Map<String, Steering> steering = new HashMap<>();
    final TreeMap<Long, View> views = new TreeMap<>();
    Posing posing;
    private byte[] lastCommand;

    void remember(long seq, View view) {
        views.put(seq, view);
        if (views.size() > MOST_VIEWS) views.pollFirstEntry();
    }

    /** A study repeats itself, also to those who never read. */
    void add(Command command, byte[] header) {
        if (!commands.isEmpty() && Arrays.equals(header, lastCommand)) return;
        if (commands.size() == MOST_COMMANDS) commands.remove();
        commands.add(command);
        lastCommand = header;
    }
}
