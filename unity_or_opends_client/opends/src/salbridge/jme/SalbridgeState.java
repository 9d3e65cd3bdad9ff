package salbridge.jme;

import com.jme3.app.Application;
import com.jme3.app.state.AbstractAppState;
import com.jme3.app.state.AppStateManager;
import com.jme3.input.KeyInput;
import com.jme3.input.controls.ActionListener;
import com.jme3.input.controls.JoyButtonTrigger;
import com.jme3.input.controls.KeyTrigger;
import com.jme3.renderer.Camera;
import com.jme3.renderer.RenderManager;
import com.jme3.renderer.ViewPort;
import com.jme3.scene.Spatial;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import salbridge.core.Client;
import salbridge.core.Placement;
import salbridge.core.Plate;
import salbridge.core.Settings;
import salbridge.core.Signs;
import salbridge.core.Stage;
import salbridge.core.View;

/** Connects a jMonkeyEngine scene to `salbridge serve`. */
public class SalbridgeState extends AbstractAppState {
    private static final String PROCEED = "salbridge: proceed";
    private static final int PEDESTRIAN_SHOTS_AT_ONCE = 2;

    private final Host host;
    private final Settings settings;
    private final Census census;
    private final ShapePass shapePass;
    private final Puppeteer puppeteer;
    private final Panels panels;
    private final Film film, pedestrianFilm;
    private final Walkers walkers = new Walkers();
    private final Signs signs;
    private final Client client;
    private final Stage stage;
    private final ActionListener proceed;

    /** Throws IllegalArgumentException, with a message for the user, if the settings file is wrong. */
    public SalbridgeState(Host host, String settingsFile) {
        this.host = host;
        settings = new Settings(Paths.get(settingsFile));
        settings.client.source = "OpenDS";
        census = new Census(host, settings);
        shapePass = new ShapePass(host, census);
        puppeteer = new Puppeteer(host, census);
        panels = new Panels(host.app.getAssetManager());
        film = new Film(host, settings.width, settings.height, settings.fovDeg);
        pedestrianFilm = new Film(host, settings.pedestrianWidth, settings.pedestrianHeight, settings.fovDeg);
        Camera display = host.app.getCamera();
        if (settings.widenView) Film.fit(display, settings.fovDeg, display.getFrustumFar());
        signs = new Signs(display.getFrustumTop() / display.getFrustumNear());
        client = new Client(settings.client);
        stage = new Stage(client, new ListedScenery(host, settings));
        proceed = (name, pressed, seconds) -> {
            if (pressed) stage.proceed();
        };
        if (settings.lone.participant != null) stage.begin(settings.lone);
    }

    /** For gaze and events of your own, from any thread. */
    public Client client() {
        return client;
    }

    /** The task in hand, and the way to start and end trials from your own code. */
    public Stage stage() {
        return stage;
    }

    /** The recorded cameras' views. Give them the shadows and fog that the participant's view has. */
    public List<ViewPort> views() {
        return Arrays.asList(film.view, pedestrianFilm.view);
    }

    @Override
    public void initialize(AppStateManager manager, Application app) {
        super.initialize(manager, app);
        List<String> unlabelled = census.unlabelled();
        if (!unlabelled.isEmpty()) {
            String largest = unlabelled.stream().distinct().limit(30).collect(Collectors.joining("\n  "));
            settings.client.warn.accept(unlabelled.size() + " geometries have no class. The largest:\n  " + largest);
        }
        host.scene.attachChild(panels);
        app.getInputManager().addMapping(PROCEED,
            new KeyTrigger(KeyInput.KEY_RETURN), new KeyTrigger(KeyInput.KEY_SPACE), new JoyButtonTrigger(0, 0));
        app.getInputManager().addListener(proceed, PROCEED);
    }

    @Override
    public void update(float seconds) {
        walkers.steer(host, client, stage.posing() != null, seconds);
    }

    /** Only now have the program and its controls moved everything for this display frame. */
    @Override
    public void render(RenderManager manager) {
        long nowNs = System.nanoTime();
        stage.advance(nowNs, Conversions.toCore(host.app.getCamera()));
        puppeteer.show(stage.posing());
        Placement head = Conversions.toCore(host.app.getCamera());
        client.sendHead(nowNs, head, null);
        panels.show(signs.update(stage, head, client.takeAttention(View.HEAD_CAMERA), settings.overlay));
        Spatial root = host.scene;
        while (root.getParent() != null) root = root.getParent();
        root.updateGeometricState();

        boolean due = shoot(manager, nowNs, head) | stage.worlds.due(nowNs);
        if (due && (stage.isWalking() || !walkers.isEmpty())) client.sendWorld(nowNs, census.things());
    }

    /** Returns whether the participant's frame was due. */
    private boolean shoot(RenderManager manager, long nowNs, Placement head) {
        Plate plate = film.freePlate(manager.getRenderer());
        boolean due = plate != null && stage.frames.due(nowNs);
        if (due) {
            census.refresh();
            walkers.find(census, settings.pedestrians);
            View view = new View(head, film.fov, View.HEAD_CAMERA, null, stage.isRecording());
            send(manager, film, plate, nowNs, view, panels);
        }
        for (int shots = due ? 1 : 0; shots < PEDESTRIAN_SHOTS_AT_ONCE && !walkers.isEmpty(); shots++) {
            plate = pedestrianFilm.freePlate(manager.getRenderer());
            Walkers.Walker walker = plate == null ? null : walkers.due(nowNs);
            if (walker == null) break;
            View view = new View(walker.head(), pedestrianFilm.fov, walker.camera,
                settings.pedestrianContext, settings.recordPedestrians);
            send(manager, pedestrianFilm, plate, nowNs, view, panels, walker.actor.body);
        }
        return due;
    }

    private void send(RenderManager manager, Film used, Plate plate, long nowNs, View view, Spatial... unseen) {
        Spatial.CullHint[] hints =
            Arrays.stream(unseen).map(Spatial::getLocalCullHint).toArray(Spatial.CullHint[]::new);
        for (Spatial each : unseen) each.setCullHint(Spatial.CullHint.Always);
        used.expose(manager, shapePass, view.placement, plate);
        for (int i = 0; i < unseen.length; i++) unseen[i].setCullHint(hints[i]);
        client.beginFrame(nowNs, view, plate);
        client.endFrame(plate, false);
    }

    @Override
    public void cleanup() {
        super.cleanup();
        String losses = client.close(stage.outcomeOnLeaving());
        if (losses != null) settings.client.warn.accept(losses);
        puppeteer.show(null);
        panels.removeFromParent();
        host.app.getInputManager().removeListener(proceed);
        host.app.getInputManager().deleteMapping(PROCEED);
    }
}
