# A two-lane street with a zebra crossing. The road runs along X, and the crossing along -Z at x = 0.
speed_kmh: [30, 50]
headway_s: [2.5, 7]
yield_share: 0.55  # of drivers stop for somebody who waits at the kerb; all stop for somebody on the road
van_share: 0.2
start: [-3.0, 1.5]  # x, z
goal: [4.5, -11.6]
