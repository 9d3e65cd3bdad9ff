#version 330

// One triangle over the whole picture, behind everything.
uniform mat4 from_clip;  // to a direction

out vec3 direction;

void main() {
    gl_Position = vec4(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0, 0.999999, 1.0);
    direction = (from_clip * vec4(gl_Position.xy, 1.0, 1.0)).xyz;
}
