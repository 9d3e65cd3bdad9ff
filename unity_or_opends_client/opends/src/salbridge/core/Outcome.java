package salbridge.core;

public enum Outcome { COMPLETED, ABORTED, INTERRUPTED }
