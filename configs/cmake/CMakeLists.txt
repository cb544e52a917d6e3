cmake_minimum_required(VERSION 3.21)
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}/cmake")
# CMake 4.5 keeps the name SYCL for itself.
project(squares LANGUAGES CXX DPCPP)

set(SQUARES_GROUP_SIZE 8 CACHE STRING "Work-items in a group")
configure_file(settings.hpp.in include/settings.hpp)

add_library(squares SHARED squares.sycl)
target_include_directories(squares PUBLIC "${PROJECT_BINARY_DIR}/include")

add_executable(sum main.cpp)
target_link_libraries(sum PRIVATE squares)

enable_testing()
add_test(NAME sum_of_squares COMMAND sum)
set_tests_properties(sum_of_squares PROPERTIES PASS_REGULAR_EXPRESSION "add up to 85344")
