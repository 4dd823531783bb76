# libzip's CMake package also demands its command-line tools.
find_package(PkgConfig REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET GLOBAL libzip)

pq_add_library(PQData
  Dataset.cpp
  Elements.cpp
  Matching.cpp
  Messages.cpp
  NpyArray.cpp
  NpyHeader.cpp
  NpzWriter.cpp
  ReadNpy.cpp
  ReadNpz.cpp
  Readers.cpp
  Subset.cpp
  Synthetic.cpp
  TokenLayout.cpp
  LINK PQNNDialect PkgConfig::libzip)
