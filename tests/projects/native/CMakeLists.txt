cmake_minimum_required(VERSION 3.20)
project(quietest C CXX)

find_package(argvec 0.1 REQUIRED)

add_executable(in-c main.c quietest.c)
add_executable(in-cpp main.c quietest.cpp)
target_link_libraries(in-c PRIVATE argvec::argvec)
target_link_libraries(in-cpp PRIVATE argvec::argvec)
