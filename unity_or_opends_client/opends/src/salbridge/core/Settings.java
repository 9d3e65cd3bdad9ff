package salbridge.core;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** What salbridge.properties says. */
public final class Settings {
    public static final class Scenario {
        /** On the ground. May be null. */
        public Placement start;
        public final Site site = new Site();
    }

    public final ClientOptions client = new ClientOptions();
    public int width = 640, height = 480, pedestrianWidth = 320, pedestrianHeight = 240;
    public double fovDeg = 100;
    public boolean widenView, overlay, recordPedestrians;
    /** With a participant, this trial starts at once. */
    public final TrialTask lone = new TrialTask();
    public Names pedestrians = new Names("");
    public Context pedestrianContext = Context.UNKNOWN;
    public final Map<String, Scenario> scenarios = new LinkedHashMap<>();
    private final Map<Label, Names> classes = new LinkedHashMap<>();

    /** Throws IllegalArgumentException, with a message for the user. */
    public Settings(Path file) {
        lone.scenario = null;
        SettingsFile.read(file, this::set);
        if (scenarios.isEmpty()) scenarios.put(lone.scenario == null ? "unnamed" : lone.scenario, new Scenario());
        if (lone.scenario == null) lone.scenario = scenarios.keySet().iterator().next();
        if (!scenarios.containsKey(lone.scenario)) {
            throw new IllegalArgumentException(file + " describes no scenario '" + lone.scenario + "'.");
        }
        lone.overlay = overlay;
        client.scenarios.addAll(scenarios.keySet());
        client.checked();
    }

    /** The first class that lists this name, or null. */
    public Label classOf(String name) {
        return classes.keySet().stream().filter(label -> classes.get(label).include(name)).findFirst().orElse(null);
    }

    private void set(String key, String value) {
        String folded = key.toLowerCase(Locale.ROOT);
        Context own = lone.context, theirs = pedestrianContext;
        switch (folded) {
            case "address": client.address = value; break;
            case "seat": client.seat = value; break;
            case "desktop": client.desktop = SettingsFile.flag(value); break;
            case "gaze_delay_ms": client.gazeDelayMs = SettingsFile.number(value, 0, 1000); break;
            case "width": width = side(value); break;
            case "height": height = side(value); break;
            case "fov_deg": fovDeg = SettingsFile.number(value, 20, 150); break;
            case "widen_view": widenView = SettingsFile.flag(value); break;
            case "overlay": overlay = SettingsFile.flag(value); break;
            case "participant": lone.participant = value; break;
            case "scenario": lone.scenario = value; break;
            case "time_pressure": lone.context = new Context(SettingsFile.factor(value), own.risky); break;
            case "risky": lone.context = new Context(own.timePressure, SettingsFile.factor(value)); break;
            case "pedestrians": pedestrians = new Names(value); break;
            case "pedestrians.width": pedestrianWidth = side(value); break;
            case "pedestrians.height": pedestrianHeight = side(value); break;
            case "pedestrians.record": recordPedestrians = SettingsFile.flag(value); break;
            case "pedestrians.time_pressure":
                pedestrianContext = new Context(SettingsFile.factor(value), theirs.risky);
                break;
            case "pedestrians.risky":
                pedestrianContext = new Context(theirs.timePressure, SettingsFile.factor(value));
                break;
            default:
                if (folded.startsWith("class.")) setClass(folded.substring("class.".length()), value);
                else if (folded.matches("scenario\\..+\\.(start|goal|road\\d*)")) setScenario(key, value);
                else throw new IllegalArgumentException("there is no setting `" + key + "`");
        }
    }

    private static int side(String value) {
        if (!value.matches("\\d+")) throw new IllegalArgumentException("'" + value + "' should be whole pixels");
        return (int) SettingsFile.number(value, 16, 8192);
    }

    private void setClass(String name, String value) {
        Label label = Arrays.stream(Label.values()).filter(each -> each.name().equalsIgnoreCase(name)).findAny()
            .orElseThrow(() -> new IllegalArgumentException("there is no class `" + name + "`. The classes are "
                + Arrays.toString(Label.values()).toLowerCase(Locale.ROOT)));
        classes.put(label, new Names(value));
    }

    private void setScenario(String key, String value) {
        String name = key.substring(key.indexOf('.') + 1, key.lastIndexOf('.'));
        String part = key.substring(key.lastIndexOf('.') + 1);
        Scenario scenario = scenarios.computeIfAbsent(name, unused -> new Scenario());
        if (part.equalsIgnoreCase("start")) {
            double[] n = SettingsFile.numbers(value, 4, "x y z and a heading in degrees, with spaces between");
            scenario.start = new Placement(new Vec3(n[0], n[1], n[2]), Quat.yaw(Math.toRadians(180 - n[3])));
        } else if (part.equalsIgnoreCase("goal")) {
            double[] n = SettingsFile.numbers(value, 3, "x y z, with spaces between");
            scenario.site.goal = new Vec3(n[0], n[1], n[2]);
        } else {
            List<Vec3> outline = new ArrayList<>();
            for (String corner : value.split(";")) {
                double[] n = SettingsFile.numbers(corner, 2, "a corner's x z, with a semicolon before the next corner");
                outline.add(new Vec3(n[0], 0, n[1]));
            }
            if (outline.size() < 3) throw new IllegalArgumentException("a road needs three corners or more");
            scenario.site.addArea(Label.ROAD, outline);
        }
    }
}
