package salbridge.opends;

import com.jme3.bullet.control.BetterCharacterControl;
import com.jme3.math.FastMath;
import com.jme3.math.Quaternion;
import com.jme3.math.Vector3f;
import com.jme3.renderer.RenderManager;
import com.jme3.renderer.ViewPort;
import com.jme3.scene.Spatial;
import com.jme3.scene.control.AbstractControl;
import eu.opends.camera.CameraFactory;
import eu.opends.environment.TrafficLight;
import eu.opends.environment.TrafficLightCenter;
import eu.opends.main.Simulator;
import eu.opends.traffic.Pedestrian;
import eu.opends.traffic.PedestrianData;
import eu.opends.traffic.PhysicalTraffic;
import eu.opends.traffic.TrafficCar;
import eu.opends.traffic.TrafficCarData;
import eu.opends.traffic.TrafficObject;
import salbridge.core.Label;
import salbridge.core.Placement;
import salbridge.jme.Conversions;
import salbridge.jme.Host;
import salbridge.jme.Role;
import salbridge.jme.SalbridgeState;

/** What is particular to OpenDS: its traffic, its lights, and the car that carries its camera. */
public class OpenDsHost extends Host {
    private final Simulator sim;
    private boolean wasPaused;

    public OpenDsHost(Simulator sim) {
        super(sim, sim.getSceneNode());
        this.sim = sim;
    }

    /** Call it just before the EffectCenter is made, so that the frames get its shadows and fog. */
    public SalbridgeState attach(String settingsFile) {
        SalbridgeState state = new SalbridgeState(this, settingsFile);
        CameraFactory.getViewPortList().addAll(state.views());
        sim.getStateManager().attach(state);
        return state;
    }

    @Override
    protected Role roleOf(Spatial spatial) {
        if (spatial == sim.getCar().getCarNode()) return new Role("ego", Label.EGO_VEHICLE, true);
        for (TrafficObject each : PhysicalTraffic.getTrafficObjectList()) {
            if (each instanceof TrafficCar && ((TrafficCar) each).getCarNode() == spatial) {
                return new Role(each.getName(), Label.CAR, true);
            }
            // A pedestrian's node is private, but getPosition() returns that node's own vector.
            if (each instanceof Pedestrian && each.getPosition() == spatial.getLocalTranslation()) {
                return new Role(each.getName(), Label.PERSON, false);
            }
        }
        return null;
    }

    @Override
    protected String stateOf(String name) {
        TrafficLight light = TrafficLightCenter.getTrafficLightByName(name);
        if (light == null) return null;
        switch (light.getState()) {
            case RED: return "red";
            case YELLOWRED: return "red_amber";
            case YELLOW: return "amber";
            case GREEN: return "green";
            default: return null;
        }
    }

    /** OpenDS's traffic follows way points, so the seed changes nothing. */
    @Override
    protected void restart(String scenario, long seed) {
        PhysicalTraffic traffic = sim.getPhysicalTraffic();
        for (TrafficCarData car : PhysicalTraffic.getVehicleDataList()) {
            int start = car.getFollowBoxSettings().getStartWayPointIndex();
            ((TrafficCar) traffic.getTrafficObject(car.getName())).setToWayPoint(start);
        }
        for (PedestrianData person : PhysicalTraffic.getPedestrianDataList()) {
            int start = person.getFollowBoxSettings().getStartWayPointIndex();
            ((Pedestrian) traffic.getTrafficObject(person.getName())).setToWayPoint(start);
        }
    }

    /** Override it if something other than the car carries your participant's camera. */
    @Override
    protected void place(Placement start) {
        sim.getCar().setPosition(Conversions.toJme(start.position));
        Quaternion backwards = new Quaternion().fromAngles(0, FastMath.PI, 0);
        sim.getCar().getCarControl().setPhysicsRotation(Conversions.toJme(start.rotation).mult(backwards));
    }

    @Override
    protected void steer(Spatial body, Vector3f velocity, float seconds) {
        if (body.getControl(BetterCharacterControl.class) == null) {
            super.steer(body, velocity, seconds);
            return;
        }
        if (body.getControl(Reins.class) == null) body.addControl(new Reins());
        body.getControl(Reins.class).velocity = velocity;
    }

    /** A Pedestrian sets its own direction in every update. Controls run after that, and before the physics. */
    private static final class Reins extends AbstractControl {
        private final Vector3f heading = new Vector3f();
        Vector3f velocity;

        @Override
        protected void controlUpdate(float seconds) {
            if (velocity == null) return;
            BetterCharacterControl character = spatial.getControl(BetterCharacterControl.class);
            Vector3f level = new Vector3f(velocity.x, 0, velocity.z);
            if (level.length() > 0.05f) heading.set(level);
            character.setWalkDirection(level);
            if (heading.length() > 0) character.setViewDirection(heading);
            character.update(0); // it has already turned the body the Pedestrian's way
        }

        @Override
        protected void controlRender(RenderManager manager, ViewPort view) {}
    }

    @Override
    protected void setPosed(boolean posed) {
        if (posed) wasPaused = sim.isPause();
        sim.setPause(posed || wasPaused);
        sim.getCar().getCarControl().setEnabled(!posed);
        for (TrafficObject each : PhysicalTraffic.getTrafficObjectList()) {
            if (each instanceof TrafficCar) ((TrafficCar) each).getCarControl().setEnabled(!posed);
        }
    }
}
