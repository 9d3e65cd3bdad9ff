// The street from above, with -Z at the top. Colours go by class id.

const GROUND = { 7: "#4b4f56", 8: "#9b978d", 9: "#5d626a", 11: "#6e4c42", 21: "#4c7a3a", 22: "#4c7a3a", 34: "#8d4a44", 35: "#5d626a" };
const LIGHTS = { red: "#ff3b30", amber: "#ffb300", red_amber: "#ff7b00", green: "#3cff78" };
const PERSON = 24, TRAFFIC_LIGHT = 19, WIDTH_M = 110;

function yawOf([x, y, z, w]) {
  return Math.atan2(2 * (x * z + w * y), 1 - 2 * (x * x + y * y));
}

function disc(pen, x, z, radius, colour) {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.arc(x, z, radius, 0, 2 * Math.PI);
  pen.fill();
}

function body(pen, thing, colour) {
  const [x, , z] = thing.position, [width, , length] = thing.size ?? [1.8, 0, 4.4];
  if (thing.label === TRAFFIC_LIGHT) return disc(pen, x, z, 0.4, LIGHTS[thing.state] ?? "#000");
  if (thing.label === PERSON) return disc(pen, x, z, 0.35, "#f2c14e");
  if (thing.label < PERSON) return;
  pen.save();
  pen.translate(x, z);
  pen.rotate(-yawOf(thing.orientation));
  pen.fillStyle = colour;
  pen.fillRect(-width / 2, -length / 2, width, length);
  pen.fillStyle = "#0008";
  pen.fillRect(-width * 0.4, -length * 0.28, width * 0.8, length * 0.14);
  pen.restore();
}

export function drawMap(canvas, site, things, eyes) {
  const pen = canvas.getContext("2d"), scale = canvas.width / WIDTH_M;
  pen.resetTransform();
  pen.fillStyle = "#1d2229";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  if (!eyes) return;
  const [x, z] = eyes.place, goal = site?.goal, near = goal && Math.hypot(goal[0] - x, goal[2] - z) < 30;
  const middle = near ? [goal[0], z > goal[2] + 20 ? (goal[2] + z) / 2 : goal[2] + 9] : [x, z];
  pen.setTransform(scale, 0, 0, scale, canvas.width / 2 - middle[0] * scale, canvas.height / 2 - middle[1] * scale);
  for (const area of site?.areas ?? []) {
    pen.beginPath();
    for (const corner of area.outline) pen.lineTo(...corner);
    pen.closePath();
    Object.assign(pen, { fillStyle: GROUND[area.label] ?? "#777", strokeStyle: "#fff3", lineWidth: 0.1 });
    pen.fill();
    pen.stroke();
  }
  if (goal) disc(pen, goal[0], goal[2], 1, "#3cff78");
  for (const thing of site?.things ?? []) body(pen, thing, "#aab2bd");
  for (const thing of things) body(pen, thing, "#6db3ff");
  const ahead = -Math.PI / 2 - eyes.yaw;
  pen.fillStyle = "#ffffff40";
  pen.beginPath();
  pen.moveTo(x, z);
  pen.arc(x, z, 12, ahead + eyes.fov[0], ahead + eyes.fov[1]);
  pen.fill();
  disc(pen, x, z, 0.7, "#000");
  disc(pen, x, z, 0.5, "#fff");
}
