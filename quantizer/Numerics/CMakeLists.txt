# Eigen picks its instructions when it is compiled, so it is compiled once for
# each set, under a namespace of its own.
find_package(Eigen3 REQUIRED NO_MODULE)

function(pq_add_eigen_build name)
  add_library(PQDense${name} OBJECT EigenRoutines.cpp)
  target_include_directories(PQDense${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(PQDense${name} PRIVATE Eigen3::Eigen)
  target_compile_definitions(PQDense${name} PRIVATE
    Eigen=Eigen${name} PQ_GET_ROUTINES=get${name}Routines)
  target_compile_options(PQDense${name} PRIVATE ${ARGN})
  target_sources(PQDense PRIVATE $<TARGET_OBJECTS:PQDense${name}>)
endfunction()

pq_add_library(PQDense Dense.cpp)
pq_add_eigen_build(Portable)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  pq_add_eigen_build(Avx2 -mavx2 -mfma)
endif()
