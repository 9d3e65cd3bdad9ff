# Two traffic lights in a row, with an island between them. The second turns green later.
strips: [bicycles_from_left, from_left, from_left, island, from_right, from_right, bicycles_from_right, parking]  # from the near kerb to the far
crossing: lights
lights: {drive_s: 10, walk_s: 8, lag_s: 11}
start_x_m: 1
goal_x_m: -0.5
passers_by: 20
traffic:
  from_left: {speed_kmh: [35, 50], headway_s: [3, 9]}
  from_right: {speed_kmh: [35, 50], headway_s: [3, 9]}
  cyclists: {speed_kmh: [13, 20], headway_s: [12, 28]}
