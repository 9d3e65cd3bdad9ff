# The study of Vozniak et al. (WACV 2023). The paper does not give its instructions or its countdown: those are ours.
name: paper
seed: 0  # of the trials' order, and of the traffic
consent: The participant has given informed consent, also to the storing of pseudonymous data.

check:  # write `check: null` for a study without an eye tracker
  instruction: |
    A dot will appear in several places.
    Keep your head still, and look at the middle of each.

    Press A or the space bar to begin.
  shake_text: Keep looking at the dot, and shake your head as if saying no.
  worst_accuracy_deg: 2  # after a worse check the study waits for the operator

practice:
  minutes: 5
  scenario: zebra
  instruction: |
    This is practice, so try out whatever you like.
    The left stick walks, the right stick turns, and the right trigger hurries.
    Tell us at once if you feel unwell.

    Press A or the space bar to begin.

scenarios:
  - zebra
  - far_side
  - van_on_road
  - van_on_pavement
  - far_side_hidden
  - before_junction
  - after_junction
  - turning_right
  - turning_left
  - island
  - several_lanes
  - lights
cue_s: 5  # the goal is shown for this long before each trial
limit_s: 300  # a trial that takes longer is broken off
overlay: false  # true shows the participant the predicted attention
conditions: {}  # your own, such as {lab: north}. A block can have some too

blocks:
  - name: calm, safe
    time_pressure: false
    risky: false
    cue: Take your time. Be careful.
    instruction: |
      Cross the street to the bus stop. You have all the time you need.
      Cross as safely as you can.

      Press A or the space bar to begin.
  - name: hurried, safe
    time_pressure: true
    risky: false
    countdown_s: 30
    cue: Catch the bus. Be careful.
    instruction: |
      Cross the street to the bus stop. Your bus is about to leave: the display there counts down.
      Even so, cross as safely as you can.

      Press A or the space bar to begin.
  - name: calm, risky
    time_pressure: false
    risky: true
    cue: Take your time. You may take risks.
    instruction: |
      Cross the street to the bus stop. You have all the time you need.
      Cross as somebody would who likes to take risks.

      Press A or the space bar to begin.
  - name: hurried, risky
    time_pressure: true
    risky: true
    countdown_s: 30
    cue: Catch the bus. You may take risks.
    instruction: |
      Cross the street to the bus stop. Your bus is about to leave: the display there counts down.
      Cross as somebody would who likes to take risks.

      Press A or the space bar to begin.

texts:
  paused: A short break.
  sickness: We have stopped. Close your eyes, and take off the headset.
  finished: That was all. Thank you!
