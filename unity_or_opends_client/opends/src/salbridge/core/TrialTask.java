package salbridge.core;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;

/** A trial, practice or calibration check: what a study's `run` command asks for. */
public final class TrialTask {
    /** A calibration target. */
    public static final class Aim {
        /** From the head. */
        public final Vec3 direction;
        public final double seconds;
        /** It stays where it appeared in the world, while the participant shakes the head. */
        public final boolean shake;
        public final String text;

        Aim(Fields fields) {
            double left = Math.toRadians(fields.number("left_deg", 0)), up = Math.toRadians(fields.number("up_deg", 0));
            direction = new Vec3(Math.sin(left) * Math.cos(up), Math.sin(up), Math.cos(left) * Math.cos(up));
            seconds = fields.number("seconds", 0);
            shake = fields.get("shake", Boolean.class, false);
            text = fields.get("text", String.class, "");
        }
    }

    public String id = UUID.randomUUID().toString(), participant, scenario = "unnamed", kind = "trial";
    public Context context = Context.UNKNOWN;
    /** The participant sees predicted attention, so datasets leave the trial out by default. */
    public boolean overlay;
    public Long seed;
    public Fields conditions, step;
    public String instruction = "", cueText = "";
    public double cueS, targetDistanceM = 2;
    /** NaN for none. */
    public double countdownS = Double.NaN, limitS = Double.NaN;
    public final List<Aim> targets = new ArrayList<>();

    public static TrialTask of(Fields run) {
        TrialTask task = new TrialTask();
        task.id = run.text("id");
        task.participant = run.text("participant");
        task.scenario = run.text("scenario");
        task.kind = run.get("kind", String.class, "trial");
        task.context = Context.of(run);
        task.overlay = run.get("overlay", Boolean.class, false);
        task.seed = run.get("seed", Long.class, 0L);
        task.conditions = run.get("conditions", Fields.class, null);
        task.step = run.get("step", Fields.class, null);
        task.instruction = run.get("instruction", String.class, "");
        task.cueText = run.get("cue_text", String.class, "");
        task.cueS = run.number("cue_s", 0);
        task.targetDistanceM = run.number("target_distance_m", 2);
        task.countdownS = run.number("countdown_s", Double.NaN);
        task.limitS = run.number("limit_s", Double.NaN);
        for (Fields aim : run.list("targets", Fields.class)) task.targets.add(new Aim(aim));
        return task;
    }

    public boolean isCalibration() {
        return kind.equals("calibration");
    }

    void check() {
        ClientOptions.requireName("The participant", participant);
        ClientOptions.requireName("The scenario", scenario);
        if (!Arrays.asList("trial", "practice", "calibration").contains(kind)) {
            throw new IllegalArgumentException("The kind must be trial, practice or calibration, not '" + kind + "'.");
        }
    }

    Fields toWire() {
        check();
        return context.toWire().with("participant", participant).with("scenario", scenario)
            .with("kind", kind.equals("trial") ? null : kind).with("overlay", overlay ? true : null)
            .with("seed", seed).with("conditions", conditions).with("step", step);
    }
}
