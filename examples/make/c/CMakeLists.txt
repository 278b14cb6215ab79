# The same program for CMake. Nothing here knows of attributor:
#
#   CC="attributor cc clang" cmake -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build
cmake_minimum_required(VERSION 3.21)
project(words C)

add_library(counting table.c words.c)
add_executable(words main.c)
target_link_libraries(words counting)
