package salbridge.jme;

import com.jme3.material.Material;
import com.jme3.renderer.queue.RenderQueue;
import com.jme3.scene.Geometry;
import com.jme3.scene.Node;
import com.jme3.scene.Spatial;
import com.jme3.texture.Texture;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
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
        visit(host.scene, 0, spatial -> {});
    }

    /** The names by which the settings could give a class to what has none. The largest comes first. */
    List<String> unlabelled() {
        List<Spatial> found = new ArrayList<>();
        visit(host.scene, 0, found::add);
        return found.stream()
            .filter(each -> each instanceof Geometry && each.getCullHint() != Spatial.CullHint.Always)
            .filter(each -> each.getQueueBucket() != RenderQueue.Bucket.Sky)
            .sorted(Comparator.comparing(each -> -each.getWorldBound().getVolume()))
            .map(each -> String.join(", ", namesOf(each))).collect(Collectors.toList());
    }

    /** A town is often one model, whose parts only their materials and textures tell apart. */
    private static List<String> namesOf(Spatial spatial) {
        List<String> names = new ArrayList<>();
        names.add(spatial.getName());
        Material material = spatial instanceof Geometry ? ((Geometry) spatial).getMaterial() : null;
        if (material != null) {
            Texture texture = ShapePass.textureOf(material);
            names.add(material.getName());
            if (texture != null && texture.getKey() != null) {
                names.add(texture.getKey().getName().replaceAll(".*/", ""));
            }
        }
        names.removeIf(Objects::isNull);
        return names;
    }

    private void visit(Spatial spatial, int above, Consumer<Spatial> unlabelled) {
        int code = codeOf(spatial, above);
        if (code == 0) unlabelled.accept(spatial);
        if (spatial instanceof Node && !isInstance(code)) {
            for (Spatial child : ((Node) spatial).getChildren()) visit(child, code, unlabelled);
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
        List<String> names = role != null ? Collections.singletonList(role.name) : namesOf(spatial);
        Label label = names.stream().map(settings::classOf).filter(Objects::nonNull).findFirst()
            .orElse(role != null ? role.label : null);
        if (label == null) return INHERITS;
        String name = names.get(0);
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
