package salbridge.core;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A frame's binary parts, as the bridge takes them. */
final class Images {
    private static final String[] NAMES = {"rgb", "classes", "instances", "depth"};
    private static final String[] TYPES = {"uint8", "uint8", "uint16", "float32"};
    private static final int[] PIXEL_BYTES = {3, 1, 2, 4};

    private final int width, height;
    final byte[][] parts;
    final long bytes;

    Images(Plate plate) {
        width = plate.width;
        height = plate.height;
        parts = new byte[countFor(plate)][];
        Arrays.setAll(parts, i -> new byte[width * height * PIXEL_BYTES[i]]);
        bytes = Arrays.stream(parts).mapToLong(part -> part.length).sum();
    }

    private static int countFor(Plate plate) {
        return plate.labels == null ? 1 : NAMES.length;
    }

    boolean fits(Plate plate) {
        return width == plate.width && height == plate.height && parts.length == countFor(plate);
    }

    Images develop(Plate plate) {
        int[] row = new int[width];
        for (int y = 0; y < height; y++) {
            writeColour(read(plate, plate.colour, y, row), y);
            if (parts.length == 1) continue;
            writeLabels(read(plate, plate.labels, y, row), y);
            writeDepth(read(plate, plate.depth, y, row), y);
        }
        return this;
    }

    /** The row that is y from the top, as 0xRRGGBB. */
    private int[] read(Plate plate, ByteBuffer image, int y, int[] row) {
        ByteBuffer whole = image.duplicate().order(plate.blueFirst ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN);
        whole.clear();
        IntBuffer pixels = whole.asIntBuffer();
        pixels.position((height - 1 - y) * width);
        pixels.get(row);
        int shift = plate.blueFirst ? 0 : 8;
        for (int x = 0; x < width; x++) row[x] = row[x] >> shift & 0xffffff;
        return row;
    }

    private void writeColour(int[] row, int y) {
        byte[] rgb = parts[0];
        for (int x = 0, at = 3 * y * width; x < width; x++, at += 3) {
            rgb[at] = (byte) (row[x] >> 16);
            rgb[at + 1] = (byte) (row[x] >> 8);
            rgb[at + 2] = (byte) row[x];
        }
    }

    private void writeLabels(int[] row, int y) {
        byte[] classes = parts[1], instances = parts[2];
        for (int x = 0, at = y * width; x < width; x++, at++) {
            classes[at] = (byte) (row[x] >> 16);
            instances[2 * at] = (byte) row[x];
            instances[2 * at + 1] = (byte) (row[x] >> 8);
        }
    }

    private void writeDepth(int[] row, int y) {
        float[] metres = new float[width];
        for (int x = 0; x < width; x++) {
            metres[x] = row[x] / Plate.DEPTH_STEPS_PER_M;
            if (row[x] == 0) parts[1][y * width + x] = (byte) Label.SKY.ordinal();
        }
        FloatBuffer depth = ByteBuffer.wrap(parts[3]).order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer();
        depth.position(y * width);
        depth.put(metres);
    }

    List<Fields> describe() {
        List<Fields> described = new ArrayList<>();
        for (int i = 0; i < parts.length; i++) {
            described.add(new Fields().with("name", NAMES[i]).with("encoding", "raw").with("dtype", TYPES[i])
                .with("shape", i == 0 ? Arrays.asList(height, width, 3) : Arrays.asList(height, width)));
        }
        return described;
    }
}
