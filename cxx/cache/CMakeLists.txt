add_library(offloadkit_cache STATIC
  bases.cpp carrier.cpp codec.cpp key.cpp observation.cpp owner.cpp places.cpp portable.cpp
  results.cpp shared_cache.cpp store.cpp ties.cpp witness.cpp
)
target_link_libraries(offloadkit_cache PUBLIC offloadkit_plan offloadkit_run)
