#version 330

uniform mat4 to_world;
uniform mat4 to_camera;
uniform mat4 to_clip;
uniform vec3 paint;
uniform float vehicle;  // its instance id, or 0 for the street

in vec3 position;
in vec3 normal;
in vec3 colour;
in vec3 ids;  // label, surface, instance

out vec3 in_world;
out float depth_m;
flat out vec3 lit;
flat out float facing_x;
flat out ivec3 id;

const int PAINT = 4;
const vec3 SUN = normalize(vec3(-0.45, 0.75, 0.5));

void main() {
    vec4 world = to_world * vec4(position, 1.0);
    vec4 seen = to_camera * world;
    vec3 facing = mat3(to_world) * normal;
    in_world = world.xyz;
    depth_m = -seen.z;
    id = ivec3(ids.xy, ids.z + vehicle);
    facing_x = facing.x;
    lit = (id.y == PAINT ? paint : colour) * (0.68 + 0.08 * facing.y + 0.36 * max(dot(facing, SUN), 0.0));
    gl_Position = to_clip * seen;
}
