import com.jme3.animation.Bone;
import com.jme3.animation.Skeleton;
import com.jme3.animation.SkeletonControl;
import com.jme3.app.SimpleApplication;
import com.jme3.app.state.AppState;
import com.jme3.material.Material;
import com.jme3.math.ColorRGBA;
import com.jme3.math.Quaternion;
import com.jme3.math.Vector3f;
import com.jme3.scene.Geometry;
import com.jme3.scene.Mesh;
import com.jme3.scene.Node;
import com.jme3.scene.VertexBuffer;
import com.jme3.scene.shape.Box;
import com.jme3.scene.shape.Quad;
import com.jme3.system.AppSettings;
import com.jme3.texture.Texture;
import com.jme3.texture.Texture2D;
import com.jme3.texture.plugins.AWTLoader;
import java.awt.image.BufferedImage;
import java.util.Scanner;
import salbridge.jme.Host;
import salbridge.jme.SalbridgeState;

/** The scene of test_jme.py. Each line of input turns the camera left by that many radians, and its end quits. */
public final class KnownScene extends SimpleApplication {
    private final String settingsFile;

    private KnownScene(String settingsFile) {
        super(new AppState[0]);
        this.settingsFile = settingsFile;
    }

    public static void main(String[] arguments) {
        AppSettings settings = new AppSettings(true);
        settings.setResolution(640, 480);
        settings.setTitle("known scene");
        settings.setAudioRenderer(null);
        settings.setFrameRate(60);
        settings.putBoolean("GammaCorrection", Boolean.parseBoolean(arguments[1]));
        KnownScene app = new KnownScene(arguments[0]);
        app.setSettings(settings);
        app.setShowSettings(false);
        app.setPauseOnLostFocus(false);
        app.start();
        for (Scanner input = new Scanner(System.in); input.hasNextLine();) {
            float yaw = Float.parseFloat(input.nextLine());
            app.enqueue(() -> {
                Quaternion turned = new Quaternion().fromAngles(0.1f, (float) Math.PI + yaw, 0);
                app.getCamera().setRotation(turned.mult(new Quaternion().fromAngles(0, 0, 0.05f)));
                return null;
            });
        }
        app.stop();
    }

    @Override
    public void simpleInitApp() {
        cam.setFrustumPerspective((float) Math.toDegrees(2 * Math.atan(0.75)), 4f / 3, 0.1f, 500);
        viewPort.setBackgroundColor(new ColorRGBA(0, 1, 1, 1));
        rootNode.attachChild(box("Main Road", new Vector3f(0, -0.5f, 0), new Vector3f(60, 0.5f, 60), 90, 90, 90));
        rootNode.attachChild(box("house 1", new Vector3f(-7, 4, -14), new Vector3f(3, 4, 2), 220, 180, 40));
        rootNode.attachChild(box("Gast", new Vector3f(-2, 0.9f, 0), new Vector3f(0.25f, 0.9f, 0.15f), 30, 60, 200));
        Geometry hidden = box("trigger", new Vector3f(0, 1, 2), new Vector3f(1, 1, 1), 0, 0, 0);
        hidden.setCullHint(Geometry.CullHint.Always);
        rootNode.attachChild(hidden);

        Node car = new Node("car 1");
        car.attachChild(box("house coloured body", new Vector3f(0, 0.75f, 0), new Vector3f(1, 0.75f, 2), 200, 20, 30));
        car.setLocalTranslation(4, 0, -3);
        car.rotate(0, (float) Math.PI / 2, 0);
        rootNode.attachChild(car);

        Geometry tree = new Geometry("tree", new Quad(4, 4));
        tree.setMaterial(paint(2, 20, 160, 40, 255, 20, 160, 40, 0));
        tree.getMaterial().setFloat("AlphaDiscardThreshold", 0.5f);
        tree.setLocalTranslation(0, 0, -8);
        rootNode.attachChild(tree);
        rootNode.attachChild(
            raisedByItsBone(box("sign", new Vector3f(7, 1, -6), new Vector3f(1, 1, 1), 250, 250, 250)));
        stateManager.attach(new SalbridgeState(new Host(this, rootNode), settingsFile));
    }

    private Material paint(int width, int... rgba) {
        BufferedImage image = new BufferedImage(width, 1, BufferedImage.TYPE_4BYTE_ABGR);
        image.getRaster().setPixels(0, 0, width, 1, rgba);
        Texture texture = new Texture2D(new AWTLoader().load(image, false));
        texture.setMagFilter(Texture.MagFilter.Nearest);
        texture.setMinFilter(Texture.MinFilter.NearestNoMipMaps);
        Material material = new Material(assetManager, "Common/MatDefs/Misc/Unshaded.j3md");
        material.setTexture("ColorMap", texture);
        return material;
    }

    private Geometry box(String name, Vector3f middle, Vector3f half, int red, int green, int blue) {
        Geometry box = new Geometry(name, new Box(half.x, half.y, half.z));
        box.setMaterial(paint(1, red, green, blue, 255));
        box.setLocalTranslation(middle);
        return box;
    }

    /** Two metres up, on the graphics card, as a walking pedestrian's limbs are moved. */
    private static Node raisedByItsBone(Geometry geometry) {
        Mesh mesh = geometry.getMesh();
        float[] weights = new float[4 * mesh.getVertexCount()];
        for (int i = 0; i < weights.length; i += 4) weights[i] = 1;
        mesh.setBuffer(VertexBuffer.Type.BoneWeight, 4, weights);
        mesh.setBuffer(VertexBuffer.Type.BoneIndex, 4, new byte[weights.length]);
        mesh.setBuffer(new VertexBuffer(VertexBuffer.Type.HWBoneWeight));
        mesh.setBuffer(new VertexBuffer(VertexBuffer.Type.HWBoneIndex));
        mesh.setMaxNumWeights(1);
        mesh.generateBindPose(true);
        Bone bone = new Bone("only");
        bone.setBindTransforms(new Vector3f(), new Quaternion(), new Vector3f(1, 1, 1));
        Skeleton skeleton = new Skeleton(new Bone[] {bone});
        bone.setUserControl(true);
        bone.setUserTransforms(new Vector3f(0, 2, 0), new Quaternion(), new Vector3f(1, 1, 1));
        skeleton.updateWorldVectors();
        Node node = new Node("skinned");
        node.attachChild(geometry);
        SkeletonControl control = new SkeletonControl(skeleton);
        node.addControl(control);
        control.setHardwareSkinningPreferred(true);
        return node;
    }
}
