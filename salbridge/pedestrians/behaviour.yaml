# How simulated pedestrians behave. docs/pedestrians.md explains each setting.
walking_m_s: 1.27
walking_spread_m_s: 0.27
caution: 1.704  # this and its spread come from `salbridge gaps --fit`
caution_spread: 0.255
hurried: {speed: 1.3, caution: 0.9, looking: 0.85}
risky: {speed: 1.0, caution: 0.85, looking: 0.8}
looking_s: 1.25
focus_deg: 5
memory_s: 6
distance_error: 0.12
speed_blindness: 0.5
