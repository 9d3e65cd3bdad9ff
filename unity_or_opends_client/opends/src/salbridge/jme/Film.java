package salbridge.jme;

import com.jme3.math.ColorRGBA;
import com.jme3.renderer.Camera;
import com.jme3.renderer.RenderManager;
import com.jme3.renderer.Renderer;
import com.jme3.renderer.ViewPort;
import com.jme3.texture.FrameBuffer;
import com.jme3.texture.Image;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import salbridge.core.Fov;
import salbridge.core.Placement;
import salbridge.core.Plate;

/** An off-screen camera, and the memory that its pictures are read back into. */
final class Film {
    private static final int MOST_PLATES = 8;
    private static final float NEAR_M = 0.1f;
    final Fov fov;
    final ViewPort view;
    private final Host host;
    private final int width, height;
    private final FrameBuffer colour, shapes;
    private final List<Plate> plates = new ArrayList<>();

    Film(Host host, int width, int height, double fovDeg) {
        this.host = host;
        this.width = width;
        this.height = height;
        fov = Fov.across(fovDeg, width, height);
        colour = target();
        shapes = target();
        if (host.app.getContext().getSettings().getBoolean("GammaCorrection")) Gamma.markSrgb(colour);
        Camera camera = new Camera(width, height);
        fit(camera, fovDeg, host.app.getCamera().getFrustumFar());
        view = new ViewPort("salbridge", camera);
        view.setClearFlags(true, true, true);
        view.setOutputFrameBuffer(colour);
        view.attachScene(host.scene);
    }

    static void fit(Camera camera, double acrossDeg, float farM) {
        float upDeg = (float) Math.toDegrees(Fov.across(acrossDeg, camera.getWidth(), camera.getHeight()).up);
        camera.setFrustumPerspective(2 * upDeg, (float) camera.getWidth() / camera.getHeight(), NEAR_M, farM);
    }

    private FrameBuffer target() {
        FrameBuffer target = new FrameBuffer(width, height, 1);
        target.setDepthBuffer(Image.Format.Depth24);
        target.setColorBuffer(Image.Format.RGBA8);
        return target;
    }

    /** A plate that is not busy, or null. */
    Plate freePlate(Renderer renderer) {
        for (Plate plate : plates) if (!plate.isBusy()) return plate;
        if (plates.size() == MOST_PLATES) return null;
        plates.add(new Plate(width, height, false, readsBlueFirst(renderer)));
        return plates.get(plates.size() - 1);
    }

    /** jMonkeyEngine 3.0 does, and later versions do not. */
    private boolean readsBlueFirst(Renderer renderer) {
        ByteBuffer pixels = ByteBuffer.allocateDirect(4 * width * height);
        clear(renderer, ColorRGBA.Blue);
        renderer.readFrameBuffer(shapes, pixels);
        return pixels.get(0) != 0;
    }

    private void clear(Renderer renderer, ColorRGBA background) {
        renderer.setFrameBuffer(shapes);
        host.app.getRenderManager().setCamera(view.getCamera(), false);
        renderer.setBackgroundColor(background);
        renderer.clearBuffers(true, true, true);
    }

    /** Renders and reads back at once: jMonkeyEngine has no other way. */
    void expose(RenderManager manager, ShapePass shapePass, Placement from, Plate plate) {
        Renderer renderer = manager.getRenderer();
        Conversions.put(view.getCamera(), from);
        view.setBackgroundColor(host.app.getViewPort().getBackgroundColor());
        manager.renderViewPort(view, 0);
        renderer.readFrameBuffer(colour, plate.colour);
        for (ByteBuffer image : new ByteBuffer[] {plate.labels, plate.depth}) {
            clear(renderer, ColorRGBA.BlackNoAlpha);
            shapePass.draw(manager, view.getCamera(), image == plate.depth);
            renderer.readFrameBuffer(shapes, image);
        }
    }
}
