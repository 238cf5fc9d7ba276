cmake_minimum_required(VERSION 3.16)
project(app C CXX)

include(CheckCSourceRuns)
check_c_source_runs("int main(void) { return 0; }" PROBES_RUN)
if(NOT PROBES_RUN)
  message(FATAL_ERROR "a probe failed")
endif()

add_compile_options(-Wall -Werror)
add_library(classify SHARED lib/classify.c)
add_executable(app main.cc)
target_precompile_headers(app PRIVATE lib/classify.h)
target_link_libraries(app classify)
