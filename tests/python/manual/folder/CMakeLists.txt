cmake_minimum_required(VERSION 3.20)
project(saxpy CXX)
add_executable(saxpy saxpy.cpp)
