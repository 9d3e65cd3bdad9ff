package salbridge.core;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Predicted attention for one frame. */
public final class Attention {
    public final String camera;
    public final long timeNs;
    public final int width, height;
    /** Rows from the top left, which span the whole frame. */
    public final float[] mean, variance;
    /** x and y in the frame's pixels, and the mean there. The strongest is first. */
    public final List<double[]> peaks;
    /** The share of attention on each instance id, and on each class id. The largest is first. */
    public final Map<Integer, Double> objects, classes;
    /** Whether the model learnt from synthetic gaze. */
    public final boolean synthetic;
    /** What the frame was rendered with. */
    public final View view;
    /** The mean as an RGBA picture, bottom row first. Only the participant's camera has one. */
    public final byte[] heat;

    Attention(Fields fields, List<byte[]> message, View view) {
        this.view = view;
        camera = fields.text("camera");
        timeNs = fields.integer("time_ns");
        List<Fields> parts = fields.list("parts", Fields.class);
        double[] shape = parts.get(indexOf("mean", parts)).numbers("shape", 2);
        height = (int) shape[0];
        width = (int) shape[1];
        mean = map(message, indexOf("mean", parts) + 1);
        variance = map(message, indexOf("variance", parts) + 1);
        peaks = fields.rows("peaks", 3);
        objects = shares(fields.rows("objects", 2));
        classes = shares(fields.rows("classes", 2));
        synthetic = fields.get("synthetic", Boolean.class, false);
        heat = camera.equals(View.HEAD_CAMERA) ? paint() : null;
    }

    private static int indexOf(String name, List<Fields> parts) {
        for (int i = 0; i < parts.size(); i++) if (name.equals(parts.get(i).get("name"))) return i;
        throw new IllegalArgumentException("the part `" + name + "` is missing");
    }

    private float[] map(List<byte[]> message, int index) {
        if (width < 1 || index >= message.size() || message.get(index).length != 4L * width * height) {
            throw new IllegalArgumentException("the maps do not fit their shape");
        }
        float[] values = new float[width * height];
        ByteBuffer.wrap(message.get(index)).order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer().get(values);
        return values;
    }

    private static Map<Integer, Double> shares(List<double[]> rows) {
        Map<Integer, Double> shares = new LinkedHashMap<>();
        for (double[] row : rows) shares.put((int) row[0], row[1]);
        return shares;
    }

    private byte[] paint() {
        float peak = 1e-30f;
        for (float value : mean) peak = Math.max(peak, value);
        byte[] pixels = new byte[4 * mean.length];
        for (int i = 0; i < mean.length; i++) {
            float level = Math.max(0, mean[i] / peak);
            int at = 4 * ((height - 1 - i / width) * width + i % width);
            pixels[at] = (byte) (190 + 65 * level);
            pixels[at + 1] = (byte) (40 + 215 * level);
            pixels[at + 2] = 80;
            pixels[at + 3] = (byte) Math.min(510 * level, 180);
        }
        return pixels;
    }
}
