# What people did, for `salbridge gaps` to compare with and fit to. The steering policy never reads it.
source: Markkula et al., HIKER lab, 60 people (doi 10.31234/osf.io/hdxbs)
speeds_kmh: [40, 48, 56]
accepted:  # seconds from the first car's rear to the second's front: the share of such gaps that were taken
  2: 0.053
  3: 0.265
  4: 0.507
  5: 0.761
walking_m_s: 1.27  # unhurried, in Yang et al.'s CITR and DUT tracks
walking_spread_m_s: 0.27
