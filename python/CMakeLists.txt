# The package posit_quantize. An ordinary build lays it out in build/python;
# pyproject.toml makes a wheel of the same targets.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(PQPython NB_SUPPRESS_WARNINGS NOMINSIZE
  bindings/Codec.cpp
  bindings/Commands.cpp
  bindings/Library.cpp
  bindings/Module.cpp)
target_link_libraries(PQPython PRIVATE PQDriver)
target_link_options(PQPython PRIVATE LINKER:--exclude-libs,ALL)

set(package ${CMAKE_CURRENT_BINARY_DIR}/posit_quantize)
set_target_properties(PQPython PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  set_target_properties(PQPython posit-quantize PROPERTIES
    INSTALL_RPATH ${LLVM_LIBRARY_DIR})
  install(TARGETS PQPython DESTINATION posit_quantize COMPONENT python)
  install(TARGETS posit-quantize DESTINATION ${SKBUILD_SCRIPTS_DIR}
    COMPONENT python)
else()
  file(GLOB sources CONFIGURE_DEPENDS posit_quantize/*.py*
    posit_quantize/py.typed)
  file(MAKE_DIRECTORY ${package})
  foreach(source IN LISTS sources)
    cmake_path(GET source FILENAME name)
    file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
