package salbridge.core;

import java.util.HashSet;
import java.util.Set;

/** Follows a study's commands and a replay's poses. Only the engine's render thread may call it. */
public final class Stage {
    public enum Phase { IDLE, READING, READY, CUE, RUNNING, POSED }

    private static final double GOAL_M = 1;
    private static final long REST_NS = 1_000_000_000, POSING_LASTS_NS = 1_500_000_000;

    public final Beat frames = new Beat(Beat.FRAME_HZ), worlds = new Beat(Beat.WORLD_HZ);
    private final Client client;
    private final Scenery scenery;
    private final Set<String> known = new HashSet<>();
    private long timeNs = System.nanoTime(), sinceNs, endedNs = timeNs - REST_NS;
    private int aimsShown;
    private boolean setOut;
    private Posing posing;
    Phase phase = Phase.IDLE;
    TrialTask task;
    Site site;
    String text = "";
    Vec3 target;
    boolean targetOnHead;
    double countdownS = Double.NaN;

    public Stage(Client client, Scenery scenery) {
        this.client = client;
        this.scenery = scenery;
    }

    public Phase phase() {
        return phase;
    }

    /** Null between tasks. */
    public TrialTask task() {
        return task;
    }

    /** The moment to show during a replay, and otherwise null. */
    public Posing posing() {
        return posing;
    }

    public boolean isRecording() {
        return phase == Phase.RUNNING && task.kind.equals("trial");
    }

    public boolean isWalking() {
        return phase == Phase.RUNNING && !task.isCalibration();
    }

    /** Leaving is the only end of a trial that has no goal, no limit and no study. */
    public Outcome outcomeOnLeaving() {
        boolean endless = isRecording() && site.goal == null && Double.isNaN(task.limitS) && task.step == null;
        return endless ? Outcome.COMPLETED : Outcome.INTERRUPTED;
    }

    /** Call it once for each display frame, with the head's pose in the world. */
    public void advance(long nowNs, Placement head) {
        timeNs = nowNs;
        for (Command command; (command = client.takeCommand()) != null;) obey(command);
        pose(client.takePosing());
        double elapsedS = (timeNs - sinceNs) / 1e9;
        if (phase == Phase.READY && timeNs - endedNs >= REST_NS) cue();
        else if (phase == Phase.CUE && elapsedS >= task.cueS) start();
        else if (isWalking()) walk(elapsedS, head);
        else if (phase == Phase.RUNNING) calibrate(elapsedS, head);
    }

    private void obey(Command command) {
        try {
            if (command.name.equals("run")) begin(TrialTask.of(command.arguments));
            else if (command.name.equals("proceed")) proceed();
            else if (command.name.equals("stop") && phase != Phase.POSED) {
                stop(Outcome.ABORTED, command.arguments.get("text", String.class, ""));
            }
        } catch (IllegalArgumentException error) {
            client.sendEvent(timeNs, "cannot", null, error.getMessage());
        }
    }

    /** Does nothing if the task is known, or a trial is open. */
    public void begin(TrialTask next) {
        if (phase == Phase.RUNNING || !known.add(next.id)) return;
        next.check();
        if (!next.isCalibration() && !scenery.scenarios().contains(next.scenario)) {
            String names = String.join(", ", scenery.scenarios());
            throw new IllegalArgumentException(
                "The scene has no scenario '" + next.scenario + "'. It has: " + names + ".");
        }
        stop(Outcome.ABORTED, next.instruction);
        task = next;
        phase = text.isEmpty() ? Phase.READY : Phase.READING;
        if (phase == Phase.READING) client.sendEvent(timeNs, "instruction", null, task.id);
    }

    /** Goes on from an instruction. */
    public void proceed() {
        if (phase != Phase.READING) return;
        phase = Phase.READY;
        text = "";
    }

    public void stop(Outcome outcome, String toShow) {
        if (phase == Phase.RUNNING) {
            client.endTrial(timeNs, outcome);
            endedNs = timeNs;
        }
        phase = Phase.IDLE;
        task = null;
        site = null;
        posing = null;
        target = null;
        countdownS = Double.NaN;
        text = toShow;
    }

    private void pose(Posing next) {
        if (next == null && phase == Phase.POSED && timeNs - sinceNs > POSING_LASTS_NS) stop(Outcome.ABORTED, "");
        if (next == null || task != null) return; // a participant's task comes first
        if (posing == null || !next.trial.equals(posing.trial)) {
            stop(Outcome.ABORTED, "");
            if (scenery.scenarios().contains(next.scenario)) site = scenery.open(next.scenario, next.seed);
        }
        phase = Phase.POSED;
        posing = next;
        sinceNs = timeNs;
    }

    private void cue() {
        phase = Phase.CUE;
        sinceNs = timeNs;
        text = task.cueText;
        if (task.cueS > 0) client.sendEvent(timeNs, "cue", null, task.id);
        if (task.isCalibration()) return;
        site = scenery.open(task.scenario, task.seed == null ? 0 : task.seed);
        countdownS = task.countdownS;
        scenery.placeParticipant();
    }

    private void start() {
        if (site != null) scenery.placeParticipant();
        client.startTrial(timeNs, task, site);
        phase = Phase.RUNNING;
        sinceNs = timeNs;
        text = "";
        aimsShown = 0;
        setOut = false;
        frames.restart();
        worlds.restart();
    }

    private void walk(double elapsedS, Placement head) {
        countdownS = task.countdownS - elapsedS;
        Vec3 away = site.goal == null ? null : site.goal.minus(head.position);
        boolean atGoal = away != null && Math.hypot(away.x, away.z) < GOAL_M;
        setOut |= !atGoal; // an engine may take some frames to carry them away from the last trial's goal
        if (isRecording() && atGoal && setOut) stop(Outcome.COMPLETED, "");
        else if (elapsedS >= task.limitS) stop(isRecording() ? Outcome.ABORTED : Outcome.COMPLETED, "");
    }

    private void calibrate(double elapsedS, Placement head) {
        int index = 0;
        while (index < task.targets.size() && (elapsedS -= task.targets.get(index).seconds) >= 0) index++;
        if (index == task.targets.size()) stop(Outcome.COMPLETED, "");
        else if (index >= aimsShown) {
            TrialTask.Aim aim = task.targets.get(index);
            Vec3 inHead = aim.direction.times(task.targetDistanceM);
            target = aim.shake ? head.toWorld(inHead) : inHead;
            targetOnHead = !aim.shake;
            text = aim.text;
            aimsShown = index + 1;
            client.sendTarget(timeNs, target, targetOnHead);
        }
    }
}
