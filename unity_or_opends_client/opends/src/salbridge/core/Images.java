package salbridge.core;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A frame's binary parts, as the bridge takes them. */
final class Images {
    private static final String[] NAMES = {"rgb", "classes", "instances", "depth"};
    private static final String[] TYPES = {"uint8", "uint8", "uint16", "float32"};
    private static final int[] PIXEL_BYTES = {3, 1, 2, 4};
    private static final byte SKY = (byte) Label.SKY.ordinal();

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
        float[] metres = new float[width];
        for (int y = 0; y < height; y++) {
            writeColour(read(plate, plate.colour, y, row), y);
            if (parts.length == 1) continue;
            writeLabels(read(plate, plate.labels, y, row), y);
            writeDepth(read(plate, plate.depth, y, row), y, metres);
        }
        return this;
    }

    /** The row that is y from the top, with red in the lowest byte. */
    private int[] read(Plate plate, ByteBuffer image, int y, int[] row) {
        ByteBuffer whole = image.duplicate().order(ByteOrder.LITTLE_ENDIAN);
        whole.clear().position(4 * (height - 1 - y) * width);
        whole.asIntBuffer().get(row);
        if (plate.blueFirst) for (int x = 0; x < width; x++) row[x] = Integer.reverseBytes(row[x]) >>> 8;
        return row;
    }

    private ByteBuffer output(int part, int y) {
        int rowBytes = PIXEL_BYTES[part] * width;
        return ByteBuffer.wrap(parts[part], y * rowBytes, rowBytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Four pixels make three ints, which are quicker to write than twelve bytes. */
    private void writeColour(int[] row, int y) {
        int x = 0, count = 0;
        for (; x + 4 <= width; x += 4, count += 3) {
            int a = row[x], b = row[x + 1], c = row[x + 2], d = row[x + 3];
            row[count] = a & 0xffffff | b << 24;
            row[count + 1] = b >> 8 & 0xffff | c << 16;
            row[count + 2] = c >> 16 & 0xff | d << 8;
        }
        output(0, y).asIntBuffer().put(row, 0, count);
        for (int at = 3 * x; at < 3 * width; at++) parts[0][3 * y * width + at] = (byte) (row[at / 3] >> at % 3 * 8);
    }

    private void writeLabels(int[] row, int y) {
        byte[] classes = parts[1], instances = parts[2];
        for (int x = 0, at = y * width; x < width; x++, at++) {
            int pixel = row[x];
            classes[at] = (byte) pixel;
            instances[2 * at] = (byte) (pixel >> 16);
            instances[2 * at + 1] = (byte) (pixel >> 8);
        }
    }

    private void writeDepth(int[] row, int y, float[] metres) {
        for (int x = 0; x < width; x++) row[x] = (row[x] & 0xff) << 16 | row[x] & 0xff00 | row[x] >> 16 & 0xff;
        for (int x = 0; x < width; x++) metres[x] = row[x] / Plate.DEPTH_STEPS_PER_M;
        output(3, y).asFloatBuffer().put(metres);
        for (int x = 0; x < width; x++) if (row[x] == 0) parts[1][y * width + x] = SKY;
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
