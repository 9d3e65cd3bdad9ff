package salbridge.jme;

import com.jme3.texture.FrameBuffer;
import com.jme3.texture.Image;

/** Marks colours as sRGB by reflection, so that it compiles with jMonkeyEngine 3.0, which has no colour spaces. */
final class Gamma {
    private Gamma() {}

    static void markSrgb(FrameBuffer target) {
        try {
            FrameBuffer.class.getMethod("setSrgb", boolean.class).invoke(target, true);
        } catch (ReflectiveOperationException before31) {
            // Then nothing is converted.
        }
    }

    static Image markSrgb(Image image) {
        try {
            Class<?> space = Class.forName("com.jme3.texture.image.ColorSpace");
            Image.class.getMethod("setColorSpace", space).invoke(image, space.getField("sRGB").get(null));
        } catch (ReflectiveOperationException before31) {
            // Then nothing is converted.
        }
        return image;
    }
}
