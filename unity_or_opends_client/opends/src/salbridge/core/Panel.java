package salbridge.core;

/** A picture on a rectangle in the world, which is seen from its -Z side. */
public final class Panel {
    public final Picture picture;
    public final Placement middle;
    public final double width, height;

    Panel(Picture picture, Placement middle, double width, double height) {
        this.picture = picture;
        this.middle = middle;
        this.width = width;
        this.height = height;
    }
}
