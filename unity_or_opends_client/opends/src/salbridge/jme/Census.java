package salbridge.jme;

import com.jme3.scene.Node;
import com.jme3.scene.Spatial;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import salbridge.core.InstanceIds;
import salbridge.core.Label;
import salbridge.core.Settings;
import salbridge.core.Thing;

/** Knows the class and instance of everything in the scene. */
final class Census {
    private static final int INHERITS = -1;
    private final Host host;
    private final Settings settings;
    private final InstanceIds ids = new InstanceIds();
    private final Map<Spatial, Integer> codes = new WeakHashMap<>();
    final Map<Spatial, Actor> actors = new LinkedHashMap<>();

    Census(Host host, Settings settings) {
        this.host = host;
        this.settings = settings;
    }

    void refresh() {
        for (Actor actor : new ArrayList<>(actors.values())) {
            if (actor.body.hasAncestor(host.scene)) continue;
            actors.remove(actor.body);
            codes.remove(actor.body);
            ids.release(actor.instance);
        }
        visit(host.scene, 0);
    }

    private void visit(Spatial spatial, int above) {
        int code = codeOf(spatial, above);
        if (spatial instanceof Node && !isInstance(code)) {
            for (Spatial child : ((Node) spatial).getChildren()) visit(child, code);
        }
    }

    private static boolean isInstance(int code) {
        return (code & 0xffff) != 0;
    }

    /** The class times 65536, plus the instance. The parts of an instance have no class of their own. */
    int codeOf(Spatial spatial, int above) {
        int code = isInstance(above) ? INHERITS : codes.computeIfAbsent(spatial, this::classify);
        return code == INHERITS ? above : code;
    }

    private int classify(Spatial spatial) {
        Role role = host.roleOf(spatial);
        String name = role != null ? role.name : spatial.getName();
        Label listed = settings.classOf(name), label = listed == null && role != null ? role.label : listed;
        if (label == null) return INHERITS;
        int instance = label.hasInstances() ? ids.take(name) : 0;
        boolean facesBack = role != null && role.facesBack;
        if (instance != 0) actors.put(spatial, new Actor(spatial, name, label, facesBack, instance));
        return label.ordinal() << 16 | instance;
    }

    List<Thing> things() {
        List<Thing> things = new ArrayList<>();
        for (Actor actor : actors.values()) {
            if (!actor.label.isThing() || !actor.isPresent()) continue;
            things.add(actor.thing(actor.label == Label.TRAFFIC_LIGHT ? host.stateOf(actor.name) : null));
        }
        return things;
    }
}
