#pragma once

constexpr int size = 128;

void fill_with_cubes(int *values);
