add_library(offloadkit_plan STATIC
  arguments.cpp leading_includes.cpp listing.cpp plan.cpp response_files.cpp tools.cpp unit_id.cpp
)
target_link_libraries(offloadkit_plan PUBLIC LLVMSupport)
