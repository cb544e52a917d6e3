#pragma once

/// Sets values[i] to i * i on the default device. `count` is a multiple of 64.
void fill_squares(int *values, int count);
