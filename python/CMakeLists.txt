# The package posit_quantize. An ordinary build lays it out in build/python;
# pyproject.toml makes a wheel of the same target.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

add_library(PQPython MODULE
  bindings/Codec.cpp
  bindings/Commands.cpp
  bindings/Library.cpp
  bindings/Module.cpp)
target_compile_definitions(PQPython PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(PQPython PRIVATE PQDriver Python::Module)
# Another package in the process may have its own LLVM or protobuf.
if(APPLE)
  target_link_options(PQPython PRIVATE LINKER:-exported_symbol,_PyInit__native)
else()
  file(CONFIGURE OUTPUT exports.txt CONTENT "{ global: PyInit__native; local: *; };")
  target_link_options(PQPython PRIVATE
    LINKER:--version-script,${CMAKE_CURRENT_BINARY_DIR}/exports.txt)
endif()

set(package ${CMAKE_CURRENT_BINARY_DIR}/posit_quantize)
set_target_properties(PQPython PROPERTIES
  PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  set_target_properties(PQPython PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS PQPython DESTINATION posit_quantize COMPONENT python)
  if(PQ_BUNDLED_LICENSES)
    install(DIRECTORY ${PQ_BUNDLED_LICENSES}/
      DESTINATION ${SKBUILD_METADATA_DIR}/licenses/bundled COMPONENT python)
  endif()
else()
  file(GLOB sources CONFIGURE_DEPENDS posit_quantize/*.py*
    posit_quantize/py.typed)
  file(MAKE_DIRECTORY ${package})
  foreach(source IN LISTS sources)
    cmake_path(GET source FILENAME name)
    file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
