# posit_quantize_add_model(NAME MODEL.onnx [CALIB DATA] [EVAL DATA] [PLAN FILE]
#                          [TARGET T] [OPTIONS ...] [DEPENDS FILE...])
#
# Makes the linkable target NAME, whose header is NAME.h.

function(posit_quantize_add_model name model)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" "CALIB;EVAL;PLAN;TARGET" "OPTIONS;DEPENDS")
  if(ARG_UNPARSED_ARGUMENTS OR ARG_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "posit_quantize_add_model: unknown or without a value: "
      "${ARG_UNPARSED_ARGUMENTS} ${ARG_KEYWORDS_MISSING_VALUES}")
  endif()
  if(CMAKE_CROSSCOMPILING AND NOT ARG_TARGET AND NOT ARG_OPTIONS MATCHES "--(target|triple)")
    message(FATAL_ERROR "posit_quantize_add_model: a cross build needs TARGET")
  endif()

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}.posit)
  get_filename_component(model "${model}" ABSOLUTE)
  set(command PositQuantize::posit-quantize "${model}" --name ${name} -o "${folder}")
  set(inputs "${model}")
  foreach(option calib eval plan)
    string(TOUPPER ${option} keyword)
    if(NOT ARG_${keyword})
      continue()
    endif()
    get_filename_component(path "${ARG_${keyword}}" ABSOLUTE)
    list(APPEND command --${option} "${path}")
    if(IS_DIRECTORY "${path}")
      file(GLOB_RECURSE path CONFIGURE_DEPENDS "${path}/*")
    endif()
    list(APPEND inputs ${path})
  endforeach()
  if(ARG_TARGET)
    list(APPEND command --target ${ARG_TARGET})
  endif()

  set(library "${folder}/lib${name}.a")
  if(WIN32)
    set(library "${folder}/${name}.lib")
  endif()
  add_custom_command(
    OUTPUT "${library}" "${folder}/${name}.h"
    COMMAND ${command} ${ARG_OPTIONS}
    DEPENDS ${inputs} ${ARG_DEPENDS} $<TARGET_FILE:PositQuantize::posit-quantize>
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Quantizing ${name}"
    VERBATIM)
  add_custom_target(${name}-quantize DEPENDS "${library}")

  add_library(${name} INTERFACE)
  add_dependencies(${name} ${name}-quantize)
  target_include_directories(${name} INTERFACE "${folder}")
  target_link_libraries(${name} INTERFACE "${library}")
endfunction()
