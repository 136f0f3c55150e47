cmake_minimum_required(VERSION 3.20)
project(quietest C Fortran)

find_package(argvec REQUIRED)

add_executable(in-fortran ../main.c ../quietest.f90)
set_target_properties(in-fortran PROPERTIES LINKER_LANGUAGE C)
target_link_libraries(in-fortran PRIVATE argvec::argvec)
