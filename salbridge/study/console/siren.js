// It needs no timer, which a browser would slow down in a tab that is out of sight.

const audio = new AudioContext();
const tone = new OscillatorNode(audio, { type: "square", frequency: 880 });
const wail = new OscillatorNode(audio, { type: "square", frequency: 2 });
const volume = new GainNode(audio, { gain: 0 });
wail.connect(new GainNode(audio, { gain: 150 })).connect(tone.frequency);
tone.connect(volume).connect(audio.destination);
tone.start();
wail.start();
for (const gesture of ["click", "keydown"]) addEventListener(gesture, () => audio.resume());

export const audible = () => audio.state === "running";

export function sound(on) {
  volume.gain.value = on ? 0.6 : 0;
}
