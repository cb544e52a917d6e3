find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

pybind11_add_module(_core NO_EXTRAS
  cache.cpp
  cluster.cpp
  conversions.cpp
  engine.cpp
  module.cpp
  triage.cpp
)
target_link_libraries(_core PRIVATE
  offloadkit_engine
  offloadkit_triage
)
install(TARGETS _core DESTINATION offloadkit)
