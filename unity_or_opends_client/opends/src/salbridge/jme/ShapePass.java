package salbridge.jme;

import com.jme3.effect.ParticleEmitter;
import com.jme3.material.MatParam;
import com.jme3.material.Material;
import com.jme3.material.RenderState;
import com.jme3.math.Vector3f;
import com.jme3.renderer.Camera;
import com.jme3.renderer.RenderManager;
import com.jme3.renderer.queue.RenderQueue.Bucket;
import com.jme3.scene.Geometry;
import com.jme3.scene.Node;
import com.jme3.scene.Spatial;
import com.jme3.texture.Texture;
import java.util.Map;
import java.util.WeakHashMap;

/** Draws the labels or the depth of what a camera sees. */
final class ShapePass {
    private final Host host;
    private final Census census;
    private final Map<Material, Material> twins = new WeakHashMap<>();

    ShapePass(Host host, Census census) {
        this.host = host;
        this.census = census;
    }

    void draw(RenderManager manager, Camera camera, boolean depth) {
        camera.setPlaneState(0);
        try {
            draw(manager, camera, depth, host.scene, 0);
        } finally {
            manager.setForcedMaterial(null);
        }
    }

    private void draw(RenderManager manager, Camera camera, boolean depth, Spatial spatial, int above) {
        if (!spatial.checkCulling(camera) || spatial instanceof ParticleEmitter) return;
        int code = census.codeOf(spatial, above), planes = camera.getPlaneState();
        if (spatial instanceof Node) {
            for (Spatial child : ((Node) spatial).getChildren()) {
                camera.setPlaneState(planes);
                draw(manager, camera, depth, child, code);
            }
        }
        Bucket bucket = spatial.getQueueBucket();
        if (!(spatial instanceof Geometry) || bucket == Bucket.Sky || bucket == Bucket.Gui) return;
        Material original = ((Geometry) spatial).getMaterial(), twin = twins.computeIfAbsent(original, this::twinOf);
        for (String name : new String[] {"NumberOfBones", "BoneMatrices"}) {
            MatParam bones = original.getParam(name);
            if (bones != null) twin.setParam(name, bones.getVarType(), bones.getValue());
            else if (twin.getParam(name) != null) twin.clearParam(name);
        }
        twin.setVector3("Code", new Vector3f(code >> 16, code >> 8 & 255, code & 255));
        twin.setFloat("WritesDepth", depth ? 1 : 0);
        manager.setForcedMaterial(twin);
        manager.renderGeometry((Geometry) spatial);
    }

    static Texture textureOf(Material material) {
        MatParam map = material.getParam(material.getParam("DiffuseMap") != null ? "DiffuseMap" : "ColorMap");
        return map == null ? null : (Texture) map.getValue();
    }

    /** Leaves and fences keep their holes, and two-sided surfaces their backs. Glass counts as solid. */
    @SuppressWarnings("deprecation")
    private Material twinOf(Material original) {
        Material twin = new Material(host.app.getAssetManager(), "Salbridge/Shapes.j3md");
        RenderState state = original.getAdditionalRenderState();
        twin.getAdditionalRenderState().setFaceCullMode(state.getFaceCullMode());
        Texture map = textureOf(original);
        MatParam threshold = original.getParam("AlphaDiscardThreshold");
        boolean blended = state.getBlendMode() != RenderState.BlendMode.Off;
        if (map != null && (blended || threshold != null || state.isAlphaTest())) {
            twin.setTexture("Holes", map);
            float cutoff = threshold != null ? (Float) threshold.getValue() : state.getAlphaFallOff();
            twin.setFloat("Cutoff", Math.max(cutoff, blended ? 0.1f : 0));
        }
        return twin;
    }
}
