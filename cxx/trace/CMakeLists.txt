# These run inside or beside other people's programs, so they link nothing but libc.
add_compile_options(-O2 -fno-exceptions -fno-rtti -fno-threadsafe-statics -U_FORTIFY_SOURCE
                    -U_GLIBCXX_ASSERTIONS -fno-sanitize=all)
add_link_options(-s -Wl,-z,now -fno-sanitize=all)

add_library(trace_log OBJECT log.cpp)
add_library(trace_preload MODULE file_hooks.cpp process_hooks.cpp)
add_library(trace_audit MODULE audit.cpp)
foreach(target trace_log trace_audit)
  target_compile_options(${target} PRIVATE -fno-builtin -fno-stack-protector)
endforeach()
target_link_options(trace_audit PRIVATE -nostdlib -Wl,-z,defs)
add_executable(trace_relay relay.cpp)
foreach(target trace_preload trace_audit trace_relay)
  target_link_libraries(${target} PRIVATE trace_log)
endforeach()
target_link_libraries(trace_preload PRIVATE ${CMAKE_DL_LIBS})
