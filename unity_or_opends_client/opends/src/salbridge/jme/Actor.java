package salbridge.jme;

import com.jme3.bounding.BoundingBox;
import com.jme3.bounding.BoundingVolume;
import com.jme3.math.FastMath;
import com.jme3.math.Quaternion;
import com.jme3.math.Transform;
import com.jme3.math.Vector3f;
import com.jme3.scene.Geometry;
import com.jme3.scene.Node;
import com.jme3.scene.Spatial;
import salbridge.core.Label;
import salbridge.core.Placement;
import salbridge.core.Thing;

/** An object with an instance id. */
final class Actor {
    final Spatial body;
    final String name;
    final Label label;
    final int instance;
    private final Quaternion turn;
    private BoundingBox box;

    Actor(Spatial body, String name, Label label, boolean facesBack, int instance) {
        this.body = body;
        this.name = name;
        this.label = label;
        this.instance = instance;
        turn = new Quaternion().fromAngles(0, facesBack ? FastMath.PI : 0, 0);
    }

    /** Whether anything of it is drawn. Its box is measured when that first holds. */
    boolean isPresent() {
        for (Spatial each = body; each != null; each = each.getParent()) {
            if (each.getCullHint() == Spatial.CullHint.Always) return false;
        }
        if (box == null) measure(body, body.getWorldRotation().mult(turn).inverse());
        return box != null;
    }

    private void measure(Spatial part, Quaternion toOwn) {
        if (part.getCullHint() == Spatial.CullHint.Always) return;
        if (part instanceof Node) for (Spatial child : ((Node) part).getChildren()) measure(child, toOwn);
        if (!(part instanceof Geometry)) return;
        Vector3f place = toOwn.mult(part.getWorldTranslation().subtract(body.getWorldTranslation()));
        Transform transform = new Transform(place, toOwn.mult(part.getWorldRotation()), part.getWorldScale());
        BoundingVolume bound = ((Geometry) part).getModelBound().transform(transform, null);
        if (box == null) box = new BoundingBox(bound.getCenter(), 0, 0, 0);
        box.mergeLocal(bound);
    }

    /** The middle of its box, facing its front. */
    Placement middle() {
        Quaternion facing = body.getWorldRotation().mult(turn);
        return Conversions.toCore(body.getWorldTranslation().add(facing.mult(box.getCenter())), facing);
    }

    Placement eyes() {
        return middle().moved(0, box.getYExtent() - 0.1, 0);
    }

    Thing thing(String state) {
        return new Thing(instance, label, middle(), Conversions.toCore(box.getExtent(null)).times(2), null, state);
    }

    void show(Placement middle) {
        Quaternion facing = Conversions.toJme(middle.rotation);
        Vector3f offset = isPresent() ? facing.mult(box.getCenter()) : Vector3f.ZERO;
        Conversions.put(body, Conversions.toJme(middle.position).subtract(offset), facing.mult(turn.inverse()));
    }
}
