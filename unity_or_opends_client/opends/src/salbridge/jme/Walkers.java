package salbridge.jme;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import salbridge.core.Beat;
import salbridge.core.Client;
import salbridge.core.Names;
import salbridge.core.Placement;
import salbridge.core.Steering;
import salbridge.core.View;

/** The simulated pedestrians. */
final class Walkers {
    static final class Walker {
        Actor actor;
        String camera;
        Steering steering;
        final Beat frames = new Beat(Beat.FRAME_HZ);

        Placement head() {
            Placement eyes = actor.eyes();
            return steering == null ? eyes : new Placement(eyes.position, steering.head);
        }
    }

    private final List<Walker> all = new ArrayList<>();

    boolean isEmpty() {
        return all.isEmpty();
    }

    /** A camera has its pedestrian's name, and the instance too if that name is taken. */
    void find(Census census, Names names) {
        all.removeIf(walker -> census.actors.get(walker.actor.body) != walker.actor);
        for (Actor actor : census.actors.values()) {
            if (!names.include(actor.name) || all.stream().anyMatch(walker -> walker.actor == actor)) continue;
            boolean taken = all.stream().anyMatch(other -> other.camera.equals(actor.name));
            Walker walker = new Walker();
            walker.actor = actor;
            walker.camera = actor.name + (taken || actor.name.equals(View.HEAD_CAMERA) ? " " + actor.instance : "");
            all.add(walker);
        }
    }

    void steer(Host host, Client client, boolean posed, float seconds) {
        for (Walker walker : all) {
            Steering steering = walker.steering = posed ? null : client.steeringOf(walker.camera);
            host.steer(walker.actor.body, steering == null ? null : Conversions.toJme(steering.velocity), seconds);
        }
    }

    /** One whose frame is due, or null. They take turns. */
    Walker due(long timeNs) {
        for (int i = 0; i < all.size(); i++) {
            Collections.rotate(all, -1);
            if (all.get(0).actor.isPresent() && all.get(0).frames.due(timeNs)) return all.get(0);
        }
        return null;
    }
}
