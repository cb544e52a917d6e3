sycl: saxpy.cpp
	$(CXX) -fsycl $< -o $@
