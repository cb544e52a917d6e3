add_library(offloadkit_run STATIC
  bell.cpp descriptor.cpp environment.cpp jobserver.cpp memory.cpp pool.cpp process.cpp record.cpp
  relay.cpp scratch.cpp tracer.cpp
)
target_link_libraries(offloadkit_run PUBLIC LLVMSupport)

# tracer.cpp embeds these, so it must be compiled again when they change.
set(trace ${CMAKE_CURRENT_BINARY_DIR}/../trace)
add_dependencies(offloadkit_run trace_preload trace_audit trace_relay)
set_source_files_properties(tracer.cpp PROPERTIES
  COMPILE_OPTIONS "-Wa,-I${trace};-I${trace}"
  OBJECT_DEPENDS "${trace}/libtrace_preload.so;${trace}/libtrace_audit.so;${trace}/trace_relay"
)
