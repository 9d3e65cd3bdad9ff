package salbridge.jme;

import com.jme3.math.Quaternion;
import com.jme3.math.Vector3f;
import com.jme3.renderer.Camera;
import com.jme3.scene.Node;
import com.jme3.scene.Spatial;
import salbridge.core.Placement;
import salbridge.core.Quat;
import salbridge.core.Vec3;

/** The core's axes are jMonkeyEngine's. Only the types differ. */
public final class Conversions {
    private Conversions() {}

    public static Vec3 toCore(Vector3f v) {
        return new Vec3(v.x, v.y, v.z);
    }

    public static Placement toCore(Vector3f position, Quaternion q) {
        return new Placement(toCore(position), new Quat(q.getX(), q.getY(), q.getZ(), q.getW()));
    }

    public static Placement toCore(Camera camera) {
        return toCore(camera.getLocation(), camera.getRotation());
    }

    public static Vector3f toJme(Vec3 v) {
        return new Vector3f((float) v.x, (float) v.y, (float) v.z);
    }

    public static Quaternion toJme(Quat q) {
        return new Quaternion((float) q.x, (float) q.y, (float) q.z, (float) q.w);
    }

    public static void put(Camera camera, Placement placement) {
        camera.setFrame(toJme(placement.position), toJme(placement.rotation));
    }

    /** Gives an attached spatial this position and rotation in the world. */
    public static void put(Spatial spatial, Vector3f position, Quaternion rotation) {
        Node parent = spatial.getParent();
        spatial.setLocalTranslation(parent.worldToLocal(position, null));
        spatial.setLocalRotation(parent.getWorldRotation().inverse().mult(rotation));
    }
}
