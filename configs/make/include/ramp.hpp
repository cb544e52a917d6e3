#pragma once

/// The last of `count` values that rise by `step` from 0.
int end_of_ramp(int count, int step);
