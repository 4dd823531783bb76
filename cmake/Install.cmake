# What `cmake --install` and the Debian package hold. All of it is the component
# `native`, apart from the Python package's.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME native)
# Not under lib/, where a cross build would not look for it.
set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/PositQuantize)
set(dialect_headers ${CMAKE_INSTALL_INCLUDEDIR}/posit-quantize)

# pq_install_targets(PART TARGET NAME [TARGET NAME]...) offers each target as
# PositQuantize::NAME, in one part of the CMake package.
function(pq_install_targets part)
  while(ARGN)
    list(POP_FRONT ARGN target name)
    # A path that is rewritten at install time is padded with an empty entry, by
    # which a program in the build folder would load libraries from wherever it runs.
    set_target_properties(${target} PROPERTIES
      EXPORT_NAME ${name} INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
    install(TARGETS ${target} EXPORT ${part})
  endwhile()
  install(EXPORT ${part} NAMESPACE PositQuantize:: DESTINATION ${package_folder})
endfunction()

pq_install_targets(Programs
  posit-quantize posit-quantize
  posit-import posit-import
  posit-opt posit-opt
  check-posit check-posit)

pq_install_targets(Runtime PQRuntime Runtime)
install(TARGETS PQRuntimeShared)
install(DIRECTORY runtime/include/ TYPE INCLUDE)
target_include_directories(PQRuntime INTERFACE
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

pq_install_targets(Dialects
  PQMlir Mlir
  PQPositDialect PositDialect
  PQPositTransforms PositTransforms
  PQNNDialect NNDialect
  PQNNTransforms NNTransforms)
install(DIRECTORY dialect ${PROJECT_BINARY_DIR}/generated/dialect
  DESTINATION ${dialect_headers}
  FILES_MATCHING PATTERN *.h PATTERN *.h.inc PATTERN *.td)
target_include_directories(PQMlir INTERFACE
  $<INSTALL_INTERFACE:${dialect_headers}>)
target_compile_features(PQMlir INTERFACE $<INSTALL_INTERFACE:cxx_std_20>)

configure_file(cmake/package/PositQuantizeConfig.cmake.in
  package/PositQuantizeConfig.cmake @ONLY)
write_basic_package_version_file(
  ${PROJECT_BINARY_DIR}/package/PositQuantizeConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_folder})
install(FILES cmake/package/AddModel.cmake DESTINATION ${package_folder})

install(FILES README.md CHANGELOG.md LICENSE report/Html/Page/Chart.js.LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} ${PROJECT_NAME} native /)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The posit-quantize maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "compiler from ONNX networks to posit libraries")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Calibrates posit formats for a network, compiles it to a small C library
for a PC or an edge device, and compares that library with FP32.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# dpkg-shlibdeps may take this one for llvm-22-dev's link to it, and name no package.
set(CPACK_DEBIAN_PACKAGE_DEPENDS libllvm22)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
  "qemu-user, qemu-system-arm, qemu-system-misc, libmlir-22-dev")
include(CPack)
