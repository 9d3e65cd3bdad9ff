package salbridge.core;

import java.nio.ByteBuffer;

/**
 * The memory that an engine reads one frame back into: four bytes a pixel, bottom row first. Its owner must not write
 * to it between {@link Client#endFrame} and the moment at which it stops being busy.
 */
public final class Plate {
    public static final float DEPTH_STEPS_PER_M = 4000;
    public final int width, height;
    /** Red, green and blue. */
    public final ByteBuffer colour;
    /** Red is the class, and green and blue are the instance. Null for colour alone. */
    public final ByteBuffer labels;
    /** Red, green and blue count steps, highest byte first. No steps is the sky. Null for colour alone. */
    public final ByteBuffer depth;
    final boolean blueFirst;
    volatile boolean busy;
    Outbox.Entry entry;

    public Plate(int width, int height, boolean colourAlone, boolean blueFirst) {
        if (Math.min(width, height) < 1 || Math.max(width, height) > 8192) {
            throw new IllegalArgumentException("A frame has 1 to 8192 pixels a side, not " + width + " by " + height);
        }
        this.width = width;
        this.height = height;
        this.blueFirst = blueFirst;
        colour = ByteBuffer.allocateDirect(4 * width * height);
        labels = colourAlone ? null : ByteBuffer.allocateDirect(4 * width * height);
        depth = colourAlone ? null : ByteBuffer.allocateDirect(4 * width * height);
    }

    public boolean isBusy() {
        return busy;
    }
}
