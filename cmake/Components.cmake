# Declares the compiler's libraries and programs. They share one precompiled
# header, which holds no file of ours and so is built once.

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fpch-instantiate-templates>)
endif()

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(PQPrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_link_libraries(PQPrecompiled PRIVATE PQMlir)
target_precompile_headers(PQPrecompiled PRIVATE
  ${CMAKE_CURRENT_LIST_DIR}/Precompiled.h)

function(pq_configure_component name)
  target_link_libraries(${name} PUBLIC PQMlir ${ARGN})
  target_precompile_headers(${name} REUSE_FROM PQPrecompiled)
  add_dependencies(${name} PQGenerated)
endfunction()

# pq_add_library(NAME SOURCES... [LINK LIBRARIES...])
function(pq_add_library name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  pq_configure_component(${name} ${ARG_LINK})
endfunction()

# pq_add_program(NAME SOURCES... [LINK LIBRARIES...])
function(pq_add_program name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  # The precompiled header is position-independent library code.
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${name} PRIVATE -fPIC)
  pq_configure_component(${name} ${ARG_LINK})
endfunction()

# pq_embed(OUTPUT HEADER FUNCTION FILES...) has Embed.cmake write OUTPUT.
function(pq_embed output header function)
  set(script ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} "-DFILES=${ARGN}"
            -DHEADER=${header} -DFUNCTION=${function} -P ${script}
    DEPENDS ${ARGN} ${script}
    VERBATIM)
endfunction()
