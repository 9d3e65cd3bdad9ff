package salbridge.jme;

import com.jme3.app.Application;
import com.jme3.math.Quaternion;
import com.jme3.math.Vector3f;
import com.jme3.scene.Node;
import com.jme3.scene.Spatial;
import salbridge.core.Placement;

/** How a program moves its objects. As it is, it suits one without physics; override what does not. */
public class Host {
    private static final double EYE_HEIGHT_M = 1.65;
    protected final Application app;
    protected final Node scene;

    /** The participant's head is the application's camera. */
    public Host(Application app, Node scene) {
        this.app = app;
        this.scene = scene;
    }

    /** Null if the spatial's own name says all. */
    protected Role roleOf(Spatial spatial) {
        return null;
    }

    /** What this traffic light shows: red, red_amber, amber, green, or null. */
    protected String stateOf(String light) {
        return null;
    }

    /** Sets the traffic up for a new trial. */
    protected void restart(String scenario, long seed) {}

    /** Carries the participant to this place on the ground. */
    protected void place(Placement start) {
        Conversions.put(app.getCamera(), start.moved(0, EYE_HEIGHT_M, 0));
    }

    /** Is called in each display frame, with a null velocity while the bridge does not steer. */
    protected void steer(Spatial body, Vector3f velocity, float seconds) {
        if (velocity == null) return;
        Quaternion facing = body.getWorldRotation();
        if (Math.hypot(velocity.x, velocity.z) > 0.05) {
            facing = new Quaternion().fromAngles(0, (float) Math.atan2(velocity.x, velocity.z), 0);
        }
        Conversions.put(body, body.getWorldTranslation().add(velocity.mult(seconds)), facing);
    }

    /** While it is true, a replay places the camera and whatever moves. */
    protected void setPosed(boolean posed) {}
}
