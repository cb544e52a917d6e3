// A small image pipeline. Each step is a file of its own, as in most SYCL projects.
#pragma once

#include <sycl/sycl.hpp>

struct Image {
  float *pixels;
  int width, height;
};

void adjust(sycl::queue &queue, Image image, float gain);
void blur(sycl::queue &queue, Image from, Image to);
void histogram(sycl::queue &queue, Image image, int *bins);
void multiply(sycl::queue &queue, Image left, Image right, Image product);
float total(sycl::queue &queue, Image image);
