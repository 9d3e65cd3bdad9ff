# Two lanes and a bicycle lane each way, and no help in crossing them.
strips: [bicycles_from_left, from_left, from_left, from_right, from_right, bicycles_from_right, parking]  # from the near kerb to the far
passers_by: 16
traffic:
  from_left: {speed_kmh: [40, 55], headway_s: [4, 16], yield_share: 0.1}
  from_right: {speed_kmh: [40, 55], headway_s: [4, 16], yield_share: 0.1}
  cyclists: {speed_kmh: [13, 20], headway_s: [12, 28]}
