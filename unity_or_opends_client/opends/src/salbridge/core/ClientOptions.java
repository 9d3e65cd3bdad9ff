package salbridge.core;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

public final class ClientOptions implements Cloneable {
    public static final String DEFAULT_ADDRESS = "tcp://127.0.0.1:5555";

    public String address = DEFAULT_ADDRESS;
    /** Names of the participant station, and of this program. */
    public String seat = "default", source = "Java";
    /** How late the eye tracker reports. */
    public double gazeDelayMs;
    /** The gaze is generated, not a person's. */
    public boolean synthetic;
    /** A mouse or gamepad moves the view, so no gaze is expected. */
    public boolean desktop;
    /** The names that a study may ask for. */
    public List<String> scenarios = new ArrayList<>();
    /** Memory for messages that are not yet on the bridge's disk. By default at most half of what Java may use. */
    public long bufferBytes = Math.min(512L << 20, Runtime.getRuntime().maxMemory() / 2);
    /** Is told, on any thread, what the user should know. */
    public Consumer<String> warn = text -> System.err.println("salbridge: " + text);

    ClientOptions checked() {
        requireName("The seat", seat);
        requireName("The source", source);
        if (!(gazeDelayMs >= 0 && gazeDelayMs <= 1000)) {
            throw new IllegalArgumentException("The gaze delay must be 0 to 1000 ms.");
        }
        Matcher parts = Pattern.compile("(?:tcp://)?([^\\s/:]+):([0-9]{1,5})").matcher(address.trim());
        int port = parts.matches() ? Integer.parseInt(parts.group(2)) : 0;
        if (port < 1 || port > 65535) {
            throw new IllegalArgumentException("'" + address + "' is not an address. Write it like " + DEFAULT_ADDRESS);
        }
        try {
            ClientOptions copy = (ClientOptions) clone();
            copy.address = "tcp://" + (parts.group(1).equals("localhost") ? "127.0.0.1" : parts.group(1)) + ":" + port;
            copy.scenarios = new ArrayList<>(scenarios);
            return copy;
        } catch (CloneNotSupportedException impossible) {
            throw new AssertionError(impossible);
        }
    }

    static void requireName(String what, String name) {
        if (name == null || name.trim().isEmpty() || name.length() > 200) {
            throw new IllegalArgumentException(what + " must be text of 1 to 200 characters, not '" + name + "'.");
        }
    }

    Fields hello(String stream, long nextSeq) {
        return new Fields().with("type", "hello").with("protocol", 1).with("stream", stream).with("next_seq", nextSeq)
            .with("seat", seat).with("source", source).with("scenarios", scenarios)
            .with("gaze_delay_ms", gazeDelayMs).with("synthetic", synthetic).with("desktop", desktop);
    }
}
