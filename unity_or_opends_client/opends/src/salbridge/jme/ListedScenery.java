package salbridge.jme;

import java.util.Collection;
import salbridge.core.Scenery;
import salbridge.core.Settings;
import salbridge.core.Site;

/** The scenarios of the settings file. */
final class ListedScenery implements Scenery {
    private final Host host;
    private final Settings settings;
    private Settings.Scenario open;

    ListedScenery(Host host, Settings settings) {
        this.host = host;
        this.settings = settings;
    }

    @Override
    public Collection<String> scenarios() {
        return settings.scenarios.keySet();
    }

    @Override
    public Site open(String scenario, long seed) {
        host.restart(scenario, seed);
        open = settings.scenarios.get(scenario);
        return open.site;
    }

    @Override
    public void placeParticipant() {
        if (open.start != null) host.place(open.start);
    }
}
