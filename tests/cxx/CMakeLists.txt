find_package(GTest REQUIRED)
include(GoogleTest)

# One test program for each library under cxx/, from the files in the folder of the same name.
function(add_library_tests name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE offloadkit_${name} GTest::gmock_main)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST)
endfunction()
add_library_tests(triage)
add_library_tests(image)
