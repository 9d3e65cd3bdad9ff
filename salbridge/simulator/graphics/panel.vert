#version 330

uniform mat4 to_clip;  // from the panel's own square, -1 to 1

out vec2 on_picture;

void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    on_picture = vec2(corner.x, 1.0 - corner.y);
    gl_Position = to_clip * vec4(2.0 * corner - 1.0, 0.0, 1.0);
}
