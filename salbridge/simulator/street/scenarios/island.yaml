# A safety island between the two directions.
strips: [from_left, island, from_right, parking]  # from the near kerb to the far
traffic:
  from_left: {speed_kmh: [35, 50], headway_s: [2.5, 9], yield_share: 0.15}
  from_right: {speed_kmh: [35, 50], headway_s: [2.5, 9], yield_share: 0.15}
