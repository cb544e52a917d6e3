// A kernel without sycl.hpp goes through every stage in a tenth of the time.
#pragma once

template <class Name, class Body> [[clang::sycl_kernel]] void launch(const Body &body) { body(); }
