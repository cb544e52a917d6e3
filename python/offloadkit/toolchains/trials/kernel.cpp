// A kernel that needs no header, and so passes through a whole toolchain in under a second.
template <class Name, class Body> [[clang::sycl_kernel]] void launch(const Body &body) { body(); }

void triple(int *values) {
  launch<class Triple>([=] { values[values[0]] *= 3; });
}

int main() {}
