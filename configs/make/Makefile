BASE := $(CURDIR)
SYCL_CXX := /opt/sycl/bin/clang++
SYCL_TARGETS := -fsycl-targets=spir64
OPTIMISE := -O3
SYCL_FLAGS := -fsycl $(SYCL_TARGETS) $(OPTIMISE) -fPIC -I$(BASE)/include

OBJECTS := $(patsubst $(BASE)/src/%.cc,$(BASE)/obj/%.o,$(wildcard $(BASE)/src/*.cc))

.PHONY: sycl
sycl: $(BASE)/lib/libramp.so $(BASE)/ramp

$(BASE)/obj/%.o: $(BASE)/src/%.cc
	@mkdir -p $(@D)
	$(SYCL_CXX) $(SYCL_FLAGS) -MMD -c $< -o $@

$(BASE)/lib/libramp.so: $(OBJECTS)
	@mkdir -p $(@D)
	$(SYCL_CXX) $(SYCL_FLAGS) -shared $^ -o $@

$(BASE)/ramp: $(BASE)/main.cc $(BASE)/lib/libramp.so
	$(CXX) $(OPTIMISE) -I$(BASE)/include $< -L$(BASE)/lib -lramp -Wl,-rpath,$(BASE)/lib -o $@

-include $(OBJECTS:.o=.d)
