package salbridge.jme;

import com.jme3.asset.AssetManager;
import com.jme3.collision.Collidable;
import com.jme3.collision.CollisionResults;
import com.jme3.material.Material;
import com.jme3.material.RenderState;
import com.jme3.math.FastMath;
import com.jme3.math.Quaternion;
import com.jme3.renderer.queue.RenderQueue;
import com.jme3.scene.Geometry;
import com.jme3.scene.Node;
import com.jme3.scene.shape.Quad;
import com.jme3.texture.Image;
import com.jme3.texture.Texture;
import com.jme3.texture.Texture2D;
import com.jme3.util.BufferUtils;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import salbridge.core.Panel;
import salbridge.core.Picture;

/** Pictures that hang in the world, and are drawn over it. */
final class Panels extends Node {
    private static final Quaternion ABOUT_TURN = new Quaternion().fromAngles(0, FastMath.PI, 0);
    private final AssetManager assets;
    private final Map<Geometry, Picture> painted = new HashMap<>();

    Panels(AssetManager assets) {
        super("salbridge panels");
        this.assets = assets;
        setQueueBucket(RenderQueue.Bucket.Translucent);
        setShadowMode(RenderQueue.ShadowMode.Off);
    }

    /** The program's rays pass through. */
    @Override
    public int collideWith(Collidable other, CollisionResults results) {
        return 0;
    }

    void show(List<Panel> panels) {
        for (int i = 0; i < panels.size(); i++) {
            if (i == getQuantity()) attachChild(newQuad());
            Geometry quad = (Geometry) getChild(i);
            Panel panel = panels.get(i);
            quad.setCullHint(panel == null ? CullHint.Always : CullHint.Dynamic);
            if (panel == null) continue;
            if (painted.put(quad, panel.picture) != panel.picture) paint(quad.getMaterial(), panel.picture);
            quad.setLocalScale((float) panel.width, (float) panel.height, 1);
            Conversions.put(quad, Conversions.toJme(panel.middle.moved(panel.width / 2, -panel.height / 2, 0).position),
                Conversions.toJme(panel.middle.rotation).mult(ABOUT_TURN));
        }
    }

    private Geometry newQuad() {
        Material material = new Material(assets, "Common/MatDefs/Misc/Unshaded.j3md");
        material.getAdditionalRenderState().setBlendMode(RenderState.BlendMode.Alpha);
        material.getAdditionalRenderState().setDepthTest(false);
        material.getAdditionalRenderState().setDepthWrite(false);
        Geometry quad = new Geometry("salbridge panel", new Quad(1, 1));
        quad.setMaterial(material);
        return quad;
    }

    @SuppressWarnings("deprecation")
    private static void paint(Material material, Picture picture) {
        if (material.getTextureParam("ColorMap") != null) {
            material.getTextureParam("ColorMap").getTextureValue().getImage().dispose();
        }
        ByteBuffer pixels = BufferUtils.createByteBuffer(picture.pixels);
        Image image = new Image(Image.Format.RGBA8, picture.width, picture.height, pixels);
        Texture texture = new Texture2D(Gamma.markSrgb(image));
        texture.setMinFilter(Texture.MinFilter.Trilinear);
        material.setTexture("ColorMap", texture);
    }
}
