package salbridge.core;

import java.util.Collection;

/** What a {@link Stage} needs of an engine. */
public interface Scenery {
    Collection<String> scenarios();

    /** Sets the scenario up afresh. */
    Site open(String scenario, long seed);

    /** Puts the participant at the open scenario's start. */
    void placeParticipant();
}
