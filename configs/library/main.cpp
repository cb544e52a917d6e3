#include <cstdio>

#include "tone.hpp"

int main() {
  float pixels[] = {-1, 0.125F, 0.25F, 3};
  map_tones(pixels, 4);
  std::printf("%g %g %g %g\n", pixels[0], pixels[1], pixels[2], pixels[3]);
}
