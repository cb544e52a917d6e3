#include "kernels.cpp"

int main() {}
