package salbridge.core;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** Says what hangs where in the participant's view. No frame holds any of it. */
public final class Signs {
    private static final double NEAREST_TEXT_M = 2.5, TALLEST_TEXT_M = 2.2, OVERLAY_M = 15, TARGET_WIDTH = 0.028;
    private final double textM;
    private final Picture bullsEye = Picture.target();
    private final Picture green = new Picture(1, 1, new byte[] {60, (byte) 255, 120, (byte) 150});
    private Picture words = Picture.text(""), digits; // the first text loads the fonts, which can take seconds
    private Panel overlay, text;
    private String shownText = "";
    private Stage.Phase shownPhase;
    private long shownSeconds = -1;
    private Placement hungFor = Placement.facing(Vec3.ZERO, Vec3.ZERO);

    /** The narrower the participant's view, the further away the text hangs. This is the tangent of its upper edge. */
    public Signs(double viewUp) {
        textM = Math.max(NEAREST_TEXT_M, 0.6 * TALLEST_TEXT_M / viewUp);
    }

    /**
     * The overlay, the goal's beacon, the countdown, the text and the calibration target. What is not shown is null.
     *
     * @param attention a new prediction for the participant's camera, or null
     * @param overlayWhenIdle also show attention outside a study's tasks
     */
    public List<Panel> update(Stage stage, Placement head, Attention attention, boolean overlayWhenIdle) {
        if (!(stage.task == null ? overlayWhenIdle : stage.isWalking() && stage.task.overlay)) overlay = null;
        else if (attention != null) overlay = covering(attention);
        hangText(stage, head);
        Vec3 goal = stage.site == null ? null : stage.site.goal;
        Panel beacon = null, target = null;
        if (goal != null && stage.task != null && !stage.isRecording()) {
            beacon = new Panel(green, Placement.facing(goal, goal.minus(head.position)).moved(0, 3, 0), 0.6, 6);
        }
        if (stage.target != null) {
            Vec3 place = stage.targetOnHead ? head.toWorld(stage.target) : stage.target;
            double width = TARGET_WIDTH * place.minus(head.position).length();
            target = new Panel(bullsEye, new Placement(place, head.rotation), width, width);
        }
        return Arrays.asList(overlay, beacon, countdown(stage.countdownS, goal, head), text, target);
    }

    /** It stays over the part of the world that its frame showed. */
    private static Panel covering(Attention attention) {
        Fov fov = attention.view.fov;
        double left = Math.tan(fov.left) * OVERLAY_M, right = Math.tan(fov.right) * OVERLAY_M;
        double up = Math.tan(fov.up) * OVERLAY_M, down = Math.tan(fov.down) * OVERLAY_M;
        Placement middle = attention.view.placement.moved(-(left + right) / 2, (up + down) / 2, OVERLAY_M);
        Picture heat = new Picture(attention.width, attention.height, attention.heat);
        return new Panel(heat, middle, right - left, up - down);
    }

    /** It stands still in the world, which is easier to read and to bear, and below what must be seen. */
    private void hangText(Stage stage, Placement head) {
        Placement level = Placement.facing(head.position, head.forward());
        boolean turned = stage.site == null && level.forward().dot(hungFor.forward()) < 0.6;
        boolean lost = stage.target == null && (turned || head.position.minus(hungFor.position).length() > 0.5);
        if (!lost && shownText.equals(stage.text) && shownPhase == stage.phase) return;
        if (!shownText.equals(stage.text)) words = Picture.text(stage.text);
        shownText = stage.text;
        shownPhase = stage.phase;
        hungFor = level;
        double scale = Math.min(0.08 / Picture.LETTER_PIXELS, TALLEST_TEXT_M / words.height);
        boolean low = stage.phase == Stage.Phase.CUE || stage.phase == Stage.Phase.RUNNING;
        double drop = low ? scale * words.height / 2 + 0.3 : 0.1;
        Placement middle = (stage.target == null ? level : head).moved(0, -drop, textM);
        text = shownText.trim().isEmpty() ? null : new Panel(words, middle, scale * words.width, scale * words.height);
    }

    /** Above the goal, so that a look at it is a look at something that the frames show. */
    private Panel countdown(double leftS, Vec3 goal, Placement head) {
        if (Double.isNaN(leftS)) return null;
        long seconds = (long) Math.max(0, Math.ceil(leftS));
        if (seconds != shownSeconds) {
            digits = Picture.text(String.format(Locale.ROOT, "%d:%02d", seconds / 60, seconds % 60));
        }
        shownSeconds = seconds;
        Vec3 place = goal != null ? goal.plus(new Vec3(0, 3, 0)) : head.toWorld(new Vec3(0, 4, 15));
        double scale = 0.6 / Picture.LETTER_PIXELS;
        Placement middle = Placement.facing(place, place.minus(head.position));
        return new Panel(digits, middle, scale * digits.width, scale * digits.height);
    }
}
