add_library(offloadkit_cache STATIC
  codec.cpp key.cpp observation.cpp places.cpp results.cpp store.cpp witness.cpp
)
target_link_libraries(offloadkit_cache PUBLIC offloadkit_plan offloadkit_run)
