// Tone mapping on the default device.
#pragma once

/// Amplifies `count` pixels in place, and maps them to the range from 0 to 1.
void map_tones(float *pixels, int count);
