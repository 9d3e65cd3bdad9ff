# A map for `salbridge serve --site`. Corners are x, z in metres, in the bridge's axes: Unity's z changes its sign.
roads:
  - outline: [[-100, -2], [100, -2], [100, -5.5], [-100, -5.5]]
    traffic: [1, 0]  # the way that it goes. Without this, pedestrians look both ways
  - outline: [[-100, -5.5], [100, -5.5], [100, -9], [-100, -9]]
    traffic: [-1, 0]
crossings:
  - kind: zebra  # or lights
    outline: [[-2, -2], [2, -2], [2, -9], [-2, -9]]
