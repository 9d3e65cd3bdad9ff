package salbridge.core;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Drives the Java core for the conformance suite (docs/development.md). */
public final class Runner implements Scenery {
    private final Map<Long, Plate> plates = new HashMap<>();
    private final List<String> scenery = new ArrayList<>();
    private ClientOptions options;
    private Client client;
    private Stage stage;
    private Signs signs;

    public static void main(String[] arguments) throws Exception {
        Runner runner = new Runner();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "ASCII"));
        for (String line; (line = input.readLine()) != null;) {
            Fields reply;
            try {
                reply = runner.answer(Wire.unpack(Base64.getDecoder().decode(line)));
            } catch (IllegalArgumentException | IllegalStateException error) {
                reply = new Fields().with("error", error.getMessage());
            }
            System.out.println(Base64.getEncoder().encodeToString(Wire.pack(reply == null ? new Fields() : reply)));
        }
    }

    @Override
    public Collection<String> scenarios() {
        return options.scenarios;
    }

    @Override
    public Site open(String scenario, long seed) {
        scenery.add("open " + scenario + " " + seed);
        Site site = new Site();
        site.goal = new Vec3(2, 0, -6);
        return site;
    }

    @Override
    public void placeParticipant() {
        scenery.add("place");
    }

    private Fields answer(Fields call) throws InterruptedException {
        long timeNs = call.get("time_ns", Long.class, 0L), startNs = System.nanoTime();
        switch (call.text("type")) {
            case "open": return open(call);
            case "trial_start":
                TrialTask task = TrialTask.of(call.with("id", ""));
                task.seed = call.get("seed", Long.class, null);
                client.startTrial(timeNs, task, call.containsKey("site") ? site(call.get("site", Fields.class)) : null);
                break;
            case "trial_end":
                client.endTrial(timeNs, Outcome.valueOf(call.text("outcome").toUpperCase(Locale.ROOT)));
                break;
            case "head":
                client.sendHead(timeNs, place(call), call.containsKey("body") ? call.rotation("body") : null);
                break;
            case "gaze":
                client.sendGaze(timeNs, call.optionalVector("direction"), call.optionalVector("origin"),
                    eye(call.get("left", Fields.class, null)), eye(call.get("right", Fields.class, null)));
                break;
            case "pointer": client.sendPointer(timeNs, call.vector("direction")); break;
            case "target":
                client.sendTarget(timeNs, call.vector("position"), call.text("fixed_to").equals("head"));
                break;
            case "event":
                Integer instance = call.containsKey("instance") ? (int) call.integer("instance") : null;
                client.sendEvent(timeNs, call.text("name"), instance, call.get("detail", String.class, null));
                break;
            case "world": client.sendWorld(timeNs, each(call.list("things", Fields.class), Runner::thing)); break;
            case "frame": return frame(timeNs, call);
            case "read_back":
                client.endFrame(plates.get(call.integer("plate")), call.get("failed", Boolean.class, false));
                break;
            case "take": return take(call.text("what"), call.get("camera", String.class, View.HEAD_CAMERA));
            case "tick": return tick(timeNs, place(call));
            case "close":
                return new Fields().with("losses", client.close(Outcome.INTERRUPTED))
                    .with("ns", System.nanoTime() - startNs);
            case "settings": return told(new Settings(Paths.get(call.text("file"))), call.list("names", String.class));
            default: throw new UnsupportedOperationException(call.text("type"));
        }
        return null;
    }

    private static <A, B> List<B> each(Collection<A> items, Function<A, B> change) {
        return items.stream().map(change).collect(Collectors.toList());
    }

    private Fields open(Fields call) {
        options = new ClientOptions();
        options.address = call.text("address");
        options.seat = call.get("seat", String.class, options.seat);
        options.source = call.get("source", String.class, options.source);
        options.gazeDelayMs = call.number("gaze_delay_ms", 0);
        options.synthetic = call.get("synthetic", Boolean.class, false);
        options.desktop = call.get("desktop", Boolean.class, false);
        options.scenarios = call.list("scenarios", String.class);
        options.bufferBytes = call.get("buffer_bytes", Long.class, options.bufferBytes);
        client = new Client(options);
        stage = new Stage(client, this);
        return new Fields().with("decimal", String.format("%.1f", 1.5));
    }

    private static Placement place(Fields call) {
        return new Placement(call.vector("position"), call.rotation("orientation"));
    }

    private static Fields placed(Placement placement) {
        return new Fields().with("position", placement.position).with("orientation", placement.rotation);
    }

    private static Eye eye(Fields eye) {
        return eye == null ? null : new Eye(eye.optionalVector("origin"), eye.optionalVector("direction"),
            eye.get("openness", Double.class, null), eye.get("pupil_mm", Double.class, null));
    }

    private static Thing thing(Fields thing) {
        return new Thing((int) thing.integer("instance"), Label.values()[(int) thing.integer("label")], place(thing),
            thing.optionalVector("size"), thing.optionalVector("velocity"), thing.get("state", String.class, null));
    }

    private static Site site(Fields given) {
        Site site = new Site();
        site.goal = given.vector("goal");
        site.things.addAll(each(given.list("things", Fields.class), Runner::thing));
        for (Fields area : given.list("areas", Fields.class)) {
            List<Vec3> outline = each(area.rows("outline", 2), corner -> new Vec3(corner[0], 9, corner[1]));
            site.addArea(Label.values()[(int) area.integer("label")], outline);
        }
        return site;
    }

    /** A runner keeps one size for each plate. */
    private Fields frame(long timeNs, Fields call) throws InterruptedException {
        double[] size = call.numbers("size", 2), fov = call.numbers("fov", 4);
        Fields images = call.get("images", Fields.class);
        Plate plate = plates.computeIfAbsent(call.get("plate", Long.class, 0L), number -> new Plate(
            (int) size[0], (int) size[1], images.size() == 1, call.get("blue_first", Boolean.class, false)));
        while (plate.isBusy()) Thread.sleep(1);
        images.forEach((name, bytes) -> (name.equals("colour") ? plate.colour : name.equals("depth") ? plate.depth
            : plate.labels).duplicate().put((byte[]) bytes));
        Context pedestrian = call.containsKey("pedestrian") ? Context.of(call.get("pedestrian", Fields.class)) : null;
        String camera = call.get("camera", String.class, View.HEAD_CAMERA);
        boolean record = call.get("record", Boolean.class, pedestrian == null);
        View view = new View(place(call), new Fov(fov[0], fov[1], fov[2], fov[3]), camera, pedestrian, record);
        long startNs = System.nanoTime();
        client.beginFrame(timeNs, view, plate);
        if (!call.containsKey("plate")) client.endFrame(plate, false);
        long ns = System.nanoTime() - startNs;
        while (call.containsKey("answered") && client.takeAttention(camera) == null) Thread.sleep(1);
        return new Fields().with("ns", ns).with("answer_ns", System.nanoTime() - startNs);
    }

    private Fields take(String what, String camera) {
        if (what.equals("command")) {
            Command command = client.takeCommand();
            return command == null ? null
                : new Fields().with("name", command.name).with("arguments", command.arguments);
        }
        if (what.equals("steering")) {
            Steering s = client.steeringOf(camera);
            return s == null ? null : new Fields().with("camera", s.camera).with("time_ns", s.timeNs)
                .with("velocity", s.velocity).with("orientation", s.head);
        }
        if (what.equals("pose")) {
            Posing p = client.takePosing();
            return p == null ? null : placed(p.head).with("time_ns", p.timeNs).with("trial", p.trial)
                .with("scenario", p.scenario).with("seed", p.seed)
                    .with("things", each(p.things, t -> placed(t.placement)
                    .with("instance", t.instance).with("label", t.label.ordinal()).with("state", t.state)
                    .with("size", t.size).with("velocity", t.velocity)));
        }
        Attention seen = client.takeAttention(camera);
        return seen == null ? null : new Fields().with("time_ns", seen.timeNs).with("synthetic", seen.synthetic)
            .with("shape", Arrays.asList(seen.height, seen.width)).with("mean", bytes(seen.mean))
            .with("variance", bytes(seen.variance)).with("peaks", each(seen.peaks, p -> new Vec3(p[0], p[1], p[2])))
            .with("objects", each(seen.objects.entrySet(), e -> Arrays.asList(e.getKey(), e.getValue())))
            .with("classes", each(seen.classes.entrySet(), e -> Arrays.asList(e.getKey(), e.getValue())));
    }

    private static byte[] bytes(float[] values) {
        ByteBuffer bytes = ByteBuffer.allocate(4 * values.length).order(ByteOrder.LITTLE_ENDIAN);
        bytes.asFloatBuffer().put(values);
        return bytes.array();
    }

    private Fields tick(long timeNs, Placement head) {
        if (signs == null) signs = new Signs(1);
        scenery.clear();
        stage.advance(timeNs, head);
        List<Panel> panels = signs.update(stage, head, client.takeAttention(View.HEAD_CAMERA), false);
        Fields told = new Fields().with("phase", stage.phase().name().toLowerCase(Locale.ROOT))
            .with("words", stage.text).with("scenery", scenery).with("recording", stage.isRecording())
            .with("heat", panels.get(0) == null ? null : panels.get(0).picture.pixels);
        for (int i = 0; i < panels.size(); i++) {
            Panel p = panels.get(i);
            told.with("overlay beacon countdown text target".split(" ")[i], p == null ? null
                : new Fields().with("middle", placed(p.middle)).with("size", Arrays.asList(p.width, p.height)));
        }
        return told;
    }

    private static Fields told(Settings s, List<String> names) {
        return s.client.hello("", 1).with("address", s.client.address).with("fov_deg", s.fovDeg)
            .with("size", Arrays.asList(s.width, s.height)).with("participant", s.lone.participant)
            .with("context", s.lone.context.toWire()).with("scenario", s.lone.scenario)
            .with("classes", each(names, s::classOf)).with("pedestrians", each(names, s.pedestrians::include))
            .with("starts", each(s.scenarios.values(), each -> each.start == null ? null : Axes.toWire(each.start)))
            .with("sites", each(s.scenarios.values(), each -> each.site.toWire()));
    }
}
