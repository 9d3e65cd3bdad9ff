package salbridge.jme;

import com.jme3.math.Transform;
import com.jme3.renderer.Camera;
import com.jme3.scene.Spatial;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import salbridge.core.Placement;
import salbridge.core.Posing;
import salbridge.core.Thing;

/** Poses the scene from a replay, and afterwards puts everything back. */
final class Puppeteer {
    private final Host host;
    private final Census census;
    private final List<Runnable> undo = new ArrayList<>();
    private final List<Actor> movers = new ArrayList<>();
    private Map<Integer, Actor> cast = new HashMap<>();

    Puppeteer(Host host, Census census) {
        this.host = host;
        this.census = census;
    }

    /** Null outside a replay. */
    void show(Posing posing) {
        if (posing == null) {
            undo.forEach(Runnable::run);
            undo.clear();
            return;
        }
        if (undo.isEmpty()) takeOver();
        Conversions.put(host.app.getCamera(), posing.head);
        List<Actor> idle = new ArrayList<>(movers);
        Map<Integer, Actor> before = cast;
        cast = new HashMap<>();
        for (Thing thing : posing.things) {
            give(thing, idle, actor -> actor.instance == thing.instance && actor.label == thing.label);
        }
        // A thing that the scene lacks is played by an idle one of its class.
        for (Thing thing : posing.things) give(thing, idle, actor -> actor == before.get(thing.instance));
        for (Thing thing : posing.things) give(thing, idle, actor -> actor.label == thing.label);
        for (Actor actor : idle) actor.body.setCullHint(Spatial.CullHint.Always);
    }

    private void give(Thing thing, List<Actor> idle, Predicate<Actor> suits) {
        if (cast.containsKey(thing.instance)) return;
        idle.stream().filter(suits).findFirst().ifPresent(actor -> {
            idle.remove(actor);
            cast.put(thing.instance, actor);
            actor.body.setCullHint(Spatial.CullHint.Inherit);
            actor.show(thing.placement);
        });
    }

    private void takeOver() {
        host.setPosed(true);
        census.refresh();
        movers.clear();
        for (Actor actor : census.actors.values()) {
            if (!actor.label.moves()) continue;
            movers.add(actor);
            Transform transform = actor.body.getLocalTransform().clone();
            Spatial.CullHint hint = actor.body.getLocalCullHint();
            undo.add(() -> actor.body.setLocalTransform(transform));
            undo.add(() -> actor.body.setCullHint(hint));
        }
        Camera camera = host.app.getCamera();
        Placement head = Conversions.toCore(camera);
        undo.add(() -> Conversions.put(camera, head));
        undo.add(() -> host.setPosed(false));
    }
}
