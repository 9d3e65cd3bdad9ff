package salbridge.jme;

import salbridge.core.Label;

/** What a {@link Host} knows about one of its objects. */
public final class Role {
    final String name;
    final Label label;
    final boolean facesBack;

    /**
     * @param label its class, unless the settings list its name
     * @param facesBack its front is -Z
     */
    public Role(String name, Label label, boolean facesBack) {
        this.name = name;
        this.label = label;
        this.facesBack = facesBack;
    }
}
