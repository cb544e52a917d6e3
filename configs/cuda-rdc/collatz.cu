__host__ __device__ int collatz_steps(unsigned number) {
  int steps = 0;
  for (; number > 1; ++steps)
    number = number % 2 ? 3 * number + 1 : number / 2;
  return steps;
}
